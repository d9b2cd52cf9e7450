// Checks derived gradients against central differences.
#pragma once

#include "nn/support.hpp"

namespace nn_test {

template <int Rank, class T = double>
using variable = el::variable<T, Rank, suite::space>;

// Through vjp, for each list of shapes.
template <int... Ranks, class F>
void check_vjp(const std::vector<std::vector<extents>>& cases, F f) {
  const layer tested = erased<double, Ranks...>(f, derived(f), std::make_index_sequence<sizeof...(Ranks)>{});
  for (std::size_t number = 0; number < cases.size(); ++number) {
    CAPTURE(number);
    check_by_differences(tested, cases[number]);
  }
}

// Through variables.
template <int... Ranks, class F>
void check_recorded(const std::vector<std::vector<extents>>& cases, F f) {
  const layer tested = erased<double, Ranks...>(f, recorded(f), std::make_index_sequence<sizeof...(Ranks)>{});
  for (std::size_t number = 0; number < cases.size(); ++number) {
    CAPTURE(number);
    check_by_differences(tested, cases[number]);
  }
}

}  // namespace nn_test
