// The library's side of the plain reductions and element-wise formulas.
#include "core/library/operands.hpp"

namespace bench::library {
namespace {

void weighted_sum(const problem& p) { *p.out(0) = el::sum(input<1>(p, 0) * scales[0] + input<1>(p, 1) * scales[1]); }

void sum_of_four(const problem& p) {
  output<1>(p, 0) =
      input<1>(p, 0) * scales[0] + input<1>(p, 1) * scales[1] + input<1>(p, 2) * scales[2] + input<1>(p, 3) * scales[3];
}

template <int Rank>
void bias_mean(const problem& p) {
  output<1>(p, 0) = el::bias_batch_mean(input<Rank>(p, 0));
}

void channel_moments(const problem& p) {
  const auto x = input<4>(p, 0);
  auto mean = output<1>(p, 0), variance = output<1>(p, 1);
  el::tie(mean, variance) = std::tuple{el::mean<0, 2, 3>(x), el::var<0, 2, 3>(x)};
}

void add_transposed(const problem& p) { output<2>(p, 0) = input<2>(p, 0) + el::transpose(input<2>(p, 1)); }

void sliced_row_mean(const problem& p) {
  const auto even_rows = el::slice<0>(input<2>(p, 0), 0, p.dims<2>()[0], 2);
  output<1>(p, 0) = el::mean<1>(el::slice<1>(even_rows, slice_margin, -slice_margin));
}

void weighted_sum_f64(const problem& p) {
  *p.out<double>(0) = el::sum(input<1, double>(p, 0) * scales[0] + input<1, double>(p, 1) * scales[1]);
}

template <class T, class Result>
void column_mean(const problem& p) {
  output<1, Result>(p, 0) = el::bias_batch_mean(input<2, T>(p, 0));
}

void nearest_centre(const problem& p) {
  const auto differences = el::expand_dims<1>(input<2>(p, 0)) - el::expand_dims<0>(input<2>(p, 1));
  output<1, index>(p, 0) = el::argmin<1>(el::sum<2>(el::square(differences)));
}

const registration registered("etl_like", {{"weighted_sum", weighted_sum},
                                           {"sum_of_four", sum_of_four},
                                           {"column_mean", bias_mean<2>},
                                           {"channel_mean", bias_mean<4>},
                                           {"channel_moments", channel_moments},
                                           {"add_transposed", add_transposed},
                                           {"sliced_row_mean", sliced_row_mean},
                                           {"weighted_sum_f64", weighted_sum_f64},
                                           {"column_mean_bf16", column_mean<el::bfloat16, float>},
                                           {"column_mean_u8", column_mean<std::uint8_t, double>},
                                           {"nearest_centre", nearest_centre}});

}  // namespace
}  // namespace bench::library
