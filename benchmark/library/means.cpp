// The library's side of the column and channel statistics.
#include "library/operands.hpp"

namespace bench::library {
namespace {

template <int Rank>
void bias_mean(const problem& p) {
  output<1>(p, 0) = el::bias_batch_mean(input<Rank>(p, 0));
}

void channel_moments(const problem& p) {
  const auto x = input<4>(p, 0);
  auto mean = output<1>(p, 0), variance = output<1>(p, 1);
  el::tie(mean, variance) = std::tuple{el::mean<0, 2, 3>(x), el::var<0, 2, 3>(x)};
}

const registration registered("library", {{"column_mean", bias_mean<2>},
                                          {"channel_mean", bias_mean<4>},
                                          {"channel_moments", channel_moments}});

}  // namespace
}  // namespace bench::library
