// The kernels of src/array/sort_kernels.hpp, for registers of ETL_LIKE_COMPILED_BYTES.
#include "../array/sort_kernels.hpp"
#include "etl_like/simd/memory.hpp"
#include "etl_like/simd/transpose.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::cpu {
namespace {

template <class Lanes>
ETL_LIKE_INLINE void order(Lanes& low, Lanes& high) {
  const Lanes least = simd::lesser(low, high);
  high = low ^ high ^ least;
  low = least;
}

// Orders each pair of places that differ in the bits of `Partner`.
template <int Partner, class Lanes>
ETL_LIKE_INLINE void order_pairs(Lanes* keys) {
#pragma GCC unroll 8
  for (int i = 0; i < line_group::size; ++i) {
    if (i < (i ^ Partner)) order(keys[i], keys[i ^ Partner]);
  }
}

template <class Key, int... Partners>
ETL_LIKE_INLINE void compare_group(std::byte* lines, const line_group group) {
  constexpr int lanes = ETL_LIKE_COMPILED_BYTES / sizeof(Key);
  for (int offset = 0; offset < network_line_bytes; offset += ETL_LIKE_COMPILED_BYTES) {
    const auto line = [&](int i) { return lines + std::size_t{group.lines[i]} * network_line_bytes + offset; };
    simd::pack<Key, lanes> keys[line_group::size];
#pragma GCC unroll 8
    for (int i = 0; i < line_group::size; ++i) keys[i] = simd::load_raw<Key, lanes>(line(i));
    (order_pairs<Partners>(keys), ...);
#pragma GCC unroll 8
    for (int i = 0; i < line_group::size; ++i) simd::store_raw(line(i), keys[i]);
  }
}

template <class Key>
ETL_LIKE_FLATTEN void compare_lines(std::byte* lines, const line_group* next, const line_group* end) {
  for (; next != end; ++next) {
    switch (next->rule) {
      case line_group::by::sorting: compare_group<Key, 1, 3, 1, 7, 2, 1>(lines, *next); break;
      case line_group::by::mirroring: compare_group<Key, 7, 2, 1>(lines, *next); break;
      case line_group::by::halving: compare_group<Key, 4, 2, 1>(lines, *next); break;
    }
  }
}

template <class Key>
void transpose_lines(std::byte* to, index_t to_step, const std::byte* from, index_t from_step) {
  constexpr index_t side = network_line_bytes / sizeof(Key), lanes = ETL_LIKE_COMPILED_BYTES / sizeof(Key),
                    bytes = sizeof(Key);
  for (index_t r = 0; r < side; r += lanes) {
    for (index_t c = 0; c < side; c += lanes)
      simd::transpose_square<Key, ETL_LIKE_COMPILED_BYTES>(to + c * to_step + r * bytes, to_step,
                                                           from + r * from_step + c * bytes, from_step);
  }
}

template <class T>
inline constexpr sort_key_t<T> sign_bit = sort_key_t<T>{1} << (8 * sizeof(T) - 1);

// Borrowed values may have any alignment.
template <class T>
ETL_LIKE_FLATTEN bool encode(void* keys, const void* values, index_t count, bool is_descending) {
  using bits = sort_key_t<T>;
  const bits flip = is_descending ? bits(-1) : 0;
  bits found = 0;
  for (index_t i = 0; i < count; ++i) {
    bits value = 0;
    __builtin_memcpy(&value, static_cast<const std::byte*>(values) + i * index_t{sizeof(T)}, sizeof(T));
    const bits key = key_of(bit_cast<T>(value));
    static_cast<value_key_t<T>*>(keys)[i] = bits(key ^ flip);
    found |= bits(value == sign_bit<T>) | bits(key == bits(-1));
  }
  return floating<T> && found != 0;
}

template <class T>
void decode(void* values, const void* keys, index_t count, bool is_descending) {
  using bits = sort_key_t<T>;
  const bits flip = (is_descending ? bits(-1) : 0) ^ (floating<T> || std::is_signed_v<T> ? sign_bit<T> : 0);
  for (index_t i = 0; i < count; ++i) {
    const auto own = bits(static_cast<const value_key_t<T>*>(keys)[i] ^ flip);
    const bits value = floating<T> && own > sign_bit<T> ? bits(sign_bit<T> - own) : own;
    __builtin_memcpy(static_cast<std::byte*>(values) + i * index_t{sizeof(T)}, &value, sizeof(T));
  }
}

template <class Key>
constexpr network_kernels network_of{compare_lines<Key>, transpose_lines<Key>};

}  // namespace

template <int Bytes>
network_kernels compiled_sorting<Bytes>::network(int key_bytes) {
  return key_bytes == 4 ? network_of<std::uint32_t> : network_of<std::uint64_t>;
}

template <int Bytes>
key_kernels compiled_sorting<Bytes>::keys(dtype type) {
  key_kernels found{};
  visit_sortable(type, [&]<class T>(std::type_identity<T>) { found = {encode<T>, decode<T>}; });
  return found;
}

template struct compiled_sorting<ETL_LIKE_COMPILED_BYTES>;

}  // namespace etl_like::detail::cpu

ETL_LIKE_END_INTRINSICS
