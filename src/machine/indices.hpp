// Indices of any integer type, which may count from the end.
#pragma once

#include "elements.hpp"

namespace etl_like::detail {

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
