// Sorts rows of any real type by their keys.
#include "etl_like/array/sort.hpp"

#include <atomic>

#include "../machine/processor.hpp"
#include "sort_keys.hpp"

namespace etl_like::detail::cpu {
namespace {

template <class Key>
struct value_coder {
  using key = Key;
  static constexpr bool spans_rows = true;

  key_kernels kernels;
  const std::byte* values;
  std::byte* sorted;
  index_t length, bytes;
  bool is_descending;
  mutable std::atomic<bool> saw_look_alikes = false;

  void encode(index_t row, index_t first, index_t count, key* keys) const {
    if (kernels.encode(keys, values + (row * length + first) * bytes, count, is_descending) && !saw_look_alikes)
      saw_look_alikes = true;
  }

  void decode(index_t row, index_t first, index_t count, const key* keys) const {
    kernels.decode(sorted + (row * length + first) * bytes, keys, count, is_descending);
  }
};

// -0 and NaN have no keys of their own, so their places get the row's own zeros and NaNs, in their order.
template <class T>
void restore_look_alikes(T* sorted, const T* values, index_t length, sort_order order) {
  using bits = sort_key_t<T>;
  constexpr bits zero = bits{1} << (8 * sizeof(T) - 1), nan = bits(-1);
  bits found = 0;
  for (index_t i = 0; i < length; ++i)
    found |= bits(load<bits>(values, i) == zero) | bits(key_of(load<T>(values, i)) == nan);
  if (found == 0) return;
  for (const bits wanted : {zero, nan}) {
    const auto is_before = [&](const T& value) {
      const bits own = key_of(load<T>(&value, 0));
      return order == descending ? own > wanted : own < wanted;
    };
    index_t next = std::partition_point(sorted, sorted + length, is_before) - sorted;
    for (index_t i = 0; i < length; ++i) {
      if (key_of(load<T>(values, i)) == wanted) store(sorted, next++, load<bits>(values, i));
    }
  }
}

}  // namespace

void sort_rows(void* sorted, const row_block& x, sort_order order) {
  const key_kernels kernels = with_widest<compiled_sorting>(current_tuning().register_bytes,
                                                            [&](auto compiled) { return compiled.keys(x.type); });
  visit_sortable(x.type, [&]<class T>(std::type_identity<T>) {
    const value_coder<value_key_t<T>> coder{kernels,
                                            static_cast<const std::byte*>(x.data),
                                            static_cast<std::byte*>(sorted),
                                            x.length,
                                            sizeof(T),
                                            order == descending};
    sort_by_keys(coder, x.rows, x.length);
    if constexpr (floating<T>) {
      if (!coder.saw_look_alikes) return;
      share_if_large(x.rows, x.rows * x.length, [&](index_t begin, index_t end) {
        for (index_t at = begin * x.length; at < end * x.length; at += x.length)
          restore_look_alikes(static_cast<T*>(sorted) + at, static_cast<const T*>(x.data) + at, x.length, order);
      });
    }
  });
}

}  // namespace etl_like::detail::cpu
