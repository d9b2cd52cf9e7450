// The benchmark's buffers as the library's views. Borrowing them is part of the time.
#pragma once

#include <etl_like/etl_like.hpp>
#include <tuple>

#include "core/implementation.hpp"

namespace el = etl_like;

namespace bench::library {

template <class T, int Rank>
auto borrow(const buffer& operand) {
  return std::apply([&](auto... dims) { return el::borrow(static_cast<T*>(operand.data), dims...); },
                    operand.dims<Rank>());
}

template <int Rank, class T = float>
auto input(const problem& p, std::size_t which) {
  return borrow<const T, Rank>(p.inputs[which]);
}

template <int Rank, class T = float>
auto output(const problem& p, std::size_t which) {
  return borrow<T, Rank>(p.outputs[which]);
}

}  // namespace bench::library
