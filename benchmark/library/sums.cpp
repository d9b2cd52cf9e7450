// The library's side of the weighted sums.
#include "library/operands.hpp"

namespace bench::library {
namespace {

void weighted_sum(const problem& p) { *p.out(0) = el::sum(input<1>(p, 0) * scales[0] + input<1>(p, 1) * scales[1]); }

void sum_of_four(const problem& p) {
  output<1>(p, 0) =
      input<1>(p, 0) * scales[0] + input<1>(p, 1) * scales[1] + input<1>(p, 2) * scales[2] + input<1>(p, 3) * scales[3];
}

const cache_registration cache(el::release_cached_memory);

const registration registered("library", {{"weighted_sum", weighted_sum}, {"sum_of_four", sum_of_four}});

}  // namespace
}  // namespace bench::library
