// The library's side of the nearest-centre search.
#include "library/operands.hpp"

namespace bench::library {
namespace {

void nearest_centre(const problem& p) {
  const auto differences = el::expand_dims<1>(input<2>(p, 0)) - el::expand_dims<0>(input<2>(p, 1));
  output<1, index>(p, 0) = el::argmin<1>(el::sum<2>(el::square(differences)));
}

const registration registered("library", {{"nearest_centre", nearest_centre}});

}  // namespace
}  // namespace bench::library
