// What the loops over whole arrays have in common.
#pragma once

#include <cstring>

#include "etl_like/cpu/kernel_table.hpp"

namespace etl_like::detail {

// For light work of about a cycle an element.
inline bool is_worth_sharing(index_t elements) {
  constexpr index_t least_tasks = 4;
  return elements >= least_tasks * cpu::current_tuning().task_elements;
}

// Runs `body` on pieces of [0, count), with threads if there are enough elements in all.
template <class Body>
void share_if_large(index_t count, index_t elements, const Body& body) {
  is_worth_sharing(elements) ? cpu::parallel_for(count, body) : body(0, count);
}

// Borrowed memory may have any alignment.
template <class T>
T load(const void* data, index_t place) {
  T value;
  std::memcpy(static_cast<void*>(&value), static_cast<const std::byte*>(data) + place * index_t{sizeof(T)}, sizeof(T));
  return value;
}

template <class T>
void store(void* data, index_t place, T value) {
  std::memcpy(static_cast<std::byte*>(data) + place * index_t{sizeof(T)}, &value, sizeof(T));
}

// Calls `f(std::type_identity<T>{})` with the integer type that `type` names.
template <class F>
void visit_integer(dtype type, F f) {
  visit_dtype(type, [&]<class T>(std::type_identity<T> named) {
    if constexpr (integer<T>) f(named);
  });
}

// Negative if the index is outside [-extent, extent). Unlike a comparison of 64 bits, this has vector forms everywhere.
template <class Index>
index_t outside_sign(Index index, index_t extent) {
  const auto wide = static_cast<std::uint64_t>(static_cast<index_t>(index)), limit = static_cast<std::uint64_t>(extent);
  return static_cast<index_t>((std::is_signed_v<Index> ? wide + limit : wide) | (limit - 1 - wide));
}

template <class Index>
index_t from_the_start(Index index, index_t extent) {
  return static_cast<index_t>(index) + (std::is_signed_v<Index> && static_cast<index_t>(index) < 0 ? extent : 0);
}

}  // namespace etl_like::detail
