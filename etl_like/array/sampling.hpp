// Random indices. As for all random numbers, they depend only on the seed and the arguments.
#pragma once

#include "etl_like/array/scan.hpp"
#include "etl_like/array/search.hpp"

namespace etl_like::inline ETL_LIKE_ISA {

/// 0, 1, ..., count - 1 in a random order. Throws `shape_error` if `count` is negative.
template <std::integral Count>
auto permutation(seed stream, Count count) {
  return argsort(
      detail::from_seed<std::uint64_t, detail::random_bits_fn>("permutation", stream, detail::make_shape(count)));
}

/// `count` indices into the last axis of `probabilities` for each of its rows, drawn with replacement and at once. A
/// row need not sum to 1. Throws `shape_error` unless each row is finite and not negative, and has something positive.
template <expression E>
tensor<index_t, E::rank, detail::home_of<E>> multinomial(seed stream, const E& probabilities, index_t count) {
  static_assert(E::rank > 0, "etl_like: multinomial takes a vector of probabilities, or rows of them");
  detail::require_order<E>();
  auto shape = probabilities.shape();
  shape.back() = count;
  detail::checked_count("multinomial", shape);
  const auto weights = eval(cast<double>(detail::untracked(probabilities)));
  const auto total = sum<-1>(weights);
  if (!(all(weights >= 0) && all(total > 0 && isfinite(total))).item())
    detail::throw_shape_error("multinomial",
                              "each row of the probabilities {} must be finite and not negative, and not all 0",
                              weights.shape());
  const auto running = cumsum<-1>(weights);
  return searchsorted(running / slice<-1>(running, -1, running.extent(-1)), uniform<double>(stream, shape),
                      search_side::right);
}

}  // namespace etl_like::inline ETL_LIKE_ISA
