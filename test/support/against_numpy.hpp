// NumPy's arguments, laid out anew each time on the back end under test.
#pragma once

#include "numpy/calls.hpp"
#include "support/layouts.hpp"

namespace suite {

using numpy::calls;
using numpy::whole;

// A view of these values whose axes may be permuted, padded, stepped and flipped.
template <class T, int Rank>
el::view<T, Rank, space> laid_out(const oracle::array& a) {
  static dice d(14);
  sample<T, Rank> home(d, random_layout(d, a.shape, false));
  home.expect(home.where, a);
  home.storage = from_array<T, 1>(home.memory);
  return home.view();
}

}  // namespace suite
