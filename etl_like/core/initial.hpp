// How an array's elements start out.
#pragma once

#include <initializer_list>

#include "etl_like/core/shape.hpp"

namespace etl_like {

/// The type of `uninitialized`.
struct uninitialized_t {};

/// Asks a tensor's constructor not to fill it with zeros.
inline constexpr uninitialized_t uninitialized{};

namespace detail {

template <class T, int Rank>
struct nested_list {
  using type = std::initializer_list<typename nested_list<T, Rank - 1>::type>;
};
template <class T>
struct nested_list<T, 0> {
  using type = T;
};

template <int Depth, class List, class T, std::size_t Rank>
void flatten(const List& list, const std::array<index_t, Rank>& shape, T*& out) {
  if constexpr (Depth == static_cast<int>(Rank)) {
    *out++ = list;
  } else {
    if (static_cast<index_t>(list.size()) != shape[Depth]) {
      throw_shape_error("tensor", "a row of length {} is among rows that give the shape {}", make_shape(list.size()),
                        shape);
    }
    for (const auto& part : list) flatten<Depth + 1>(part, shape, out);
  }
}

template <int Depth, class List, std::size_t Rank>
void measure(const List& list, std::array<index_t, Rank>& shape) {
  if constexpr (Depth < static_cast<int>(Rank)) {
    shape[Depth] = static_cast<index_t>(list.size());
    if (list.size() > 0) measure<Depth + 1>(*list.begin(), shape);
  }
}

}  // namespace detail
}  // namespace etl_like
