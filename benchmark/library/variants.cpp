// The library's side of the rows with other layouts and element types.
#include "library/operands.hpp"

namespace bench::library {
namespace {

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

const registration registered("library", {{"add_transposed", add_transposed},
                                          {"sliced_row_mean", sliced_row_mean},
                                          {"weighted_sum_f64", weighted_sum_f64},
                                          {"column_mean_bf16", column_mean<el::bfloat16, float>},
                                          {"column_mean_u8", column_mean<std::uint8_t, double>}});

}  // namespace
}  // namespace bench::library
