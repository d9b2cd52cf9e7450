// The library's side of softmax.
#include "library/operands.hpp"

namespace bench::library {
namespace {

template <class T>
void softmax(const problem& p) {
  const auto x = input<2, T>(p, 0);
  const auto weights = el::exp(x - el::max<1>(x, el::keepdims));
  output<2, T>(p, 0) = weights / el::sum<1>(weights, el::keepdims);
}

const registration registered("library", {{"softmax", softmax<float>}, {"softmax_f64", softmax<double>}});

}  // namespace
}  // namespace bench::library
