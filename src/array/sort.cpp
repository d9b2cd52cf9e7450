// Sorts rows of any real type by their keys.
#include "etl_like/array/sort.hpp"

#include "sort_keys.hpp"

namespace etl_like::detail::cpu {
namespace {

template <class T>
struct value_coder {
  using bits = sort_key_t<T>;
  using key = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

  const T* values;
  T* sorted;
  index_t length;
  bits flipped;

  void encode(index_t row, index_t first, index_t count, key* keys) const {
    const T* from = values + row * length + first;
    const bits flip = flipped;
    for (index_t i = 0; i < count; ++i) keys[i] = bits(key_of(load<T>(from, i)) ^ flip);
  }

  void decode(index_t row, index_t first, index_t count, const key* keys) const {
    constexpr bits sign = bits{1} << (8 * sizeof(T) - 1);
    T* to = sorted + row * length + first;
    const bits flip = flipped ^ (floating<T> || std::is_signed_v<T> ? sign : 0);
    for (index_t i = 0; i < count; ++i) {
      const auto own = bits(keys[i] ^ flip);
      store(to, i, floating<T> && own > sign ? bits(sign - own) : own);
    }
  }
};

// -0 and NaN have no keys of their own, so their places get the row's own zeros and NaNs, in their order.
template <class T>
void restore_look_alikes(const value_coder<T>& coder, index_t row) {
  using bits = sort_key_t<T>;
  constexpr bits zero = bits{1} << (8 * sizeof(T) - 1), nan = bits(-1);
  const T* values = coder.values + row * coder.length;
  T* sorted = coder.sorted + row * coder.length;
  bits found = 0;
  for (index_t i = 0; i < coder.length; ++i)
    found |= bits(load<bits>(values, i) == zero) | bits(key_of(load<T>(values, i)) == nan);
  if (found == 0) return;
  for (const bits wanted : {zero, nan}) {
    const auto is_before = [&](const T& value) {
      return bits(key_of(load<T>(&value, 0)) ^ coder.flipped) < bits(wanted ^ coder.flipped);
    };
    index_t next = std::partition_point(sorted, sorted + coder.length, is_before) - sorted;
    for (index_t i = 0; i < coder.length; ++i) {
      if (key_of(load<T>(values, i)) == wanted) store(sorted, next++, load<bits>(values, i));
    }
  }
}

}  // namespace

void sort_rows(void* sorted, const row_block& x, sort_order order) {
  visit_sortable(x.type, [&]<class T>(std::type_identity<T>) {
    const value_coder<T> coder{static_cast<const T*>(x.data), static_cast<T*>(sorted), x.length,
                               sort_key_t<T>(order == descending ? -1 : 0)};
    sort_by_keys(coder, x.rows, x.length);
    if constexpr (floating<T>) {
      share_if_large(x.rows, x.rows * x.length, [&](index_t begin, index_t end) {
        for (index_t row = begin; row < end; ++row) restore_look_alikes(coder, row);
      });
    }
  });
}

}  // namespace etl_like::detail::cpu
