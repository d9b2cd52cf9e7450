// The loops of sorting that gain from wide lanes. src/lanes/sorting.cpp compiles them for each width of register.
#pragma once

#include "etl_like/array/order.hpp"
#include "etl_like/cpu/kernel_table.hpp"

namespace etl_like::detail::cpu {

// A network sorts many short rows at once, with a row in each lane. A line holds one element of each row.
inline constexpr int network_line_bytes = 64;

// Lines, in ascending order, that are compared while they are in registers.
struct line_group {
  static constexpr int size = 8;
  // Sorting them, or three rounds of a bitonic merge, in the first of which the halves may meet as in a mirror.
  enum class by : std::uint16_t { sorting, mirroring, halving };

  by rule;
  std::uint16_t lines[size];
};

// For unsigned keys of one size.
struct network_kernels {
  void (*compare)(std::byte* lines, const line_group* begin, const line_group* end);
  // Of a square whose rows are as long as a line. Steps count bytes.
  void (*transpose)(std::byte* to, index_t to_step, const std::byte* from, index_t from_step);
};

// For values of one type, whose keys have at least 4 bytes.
struct key_kernels {
  // Returns whether there was a -0 or a NaN, which have no keys of their own.
  bool (*encode)(void* keys, const void* values, index_t count, bool is_descending);
  void (*decode)(void* values, const void* keys, index_t count, bool is_descending);
};

template <class T>
using value_key_t = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

// Calls `f(std::type_identity<T>{})` with a type that sorts as `type` does.
template <class F>
void visit_sortable(dtype type, F f) {
  visit_dtype(type == dtype::boolean ? dtype::uint8 : type, [&]<class T>(std::type_identity<T> named) {
    if constexpr (integer<T> || floating<T>) f(named);
  });
}

template <int Bytes>
struct compiled_sorting {
  static network_kernels network(int key_bytes);
  static key_kernels keys(dtype type);
};

extern template struct compiled_sorting<16>;
extern template struct compiled_sorting<32>;
extern template struct compiled_sorting<64>;

}  // namespace etl_like::detail::cpu
