// Equal values have themselves as their mean and no variance, exactly, along any axis and beside any other data.
#include "etl_like/image.hpp"
#include "support/layouts.hpp"

using namespace suite;

TEST_CASE_TEMPLATE("the mean and variance of equal values", T, float, double) {
  dice d(5);
  for (int turn = 0; turn < 60; ++turn) {
    const oracle::extents shape = random_shape(d, 2, 20'000);
    const double constants[] = {77.7, 54321.1, -0.1, 1.2345e30, 3e-30};
    // Every third line varies, in one place.
    oracle::array lines = oracle::broadcast(0, shape);
    for (index_t line = 0; line < shape[0]; ++line) {
      const auto first = lines.values.begin() + line * shape[1];
      std::fill_n(first, shape[1], line % 3 == 2 ? 1.5 : static_cast<T>(constants[d.below(5)]));
      if (line % 3 == 2) first[d.below(shape[1])] = 1000;
    }
    const auto rows = from_array<T, 2>(lines);
    const tensor<T, 2> columns = el::transpose(rows);
    for (const el::view<const T, 2, space>& x : {el::view<const T, 2, space>(rows), el::transpose(columns)}) {
      const oracle::array means = to_array(el::mean<1>(x)), variances = to_array(el::var<1>(x));
      index_t wrong = 0;
      for (index_t line = 0; line < shape[0]; ++line) {
        const double mean = means.values[line], variance = variances.values[line], n = static_cast<double>(shape[1]);
        if (line % 3 != 2) {
          wrong += mean != lines.values[line * shape[1]] || variance != 0;
        } else {
          wrong += std::abs(mean / (1.5 + 998.5 / n) - 1) > 1e-5 ||
                   std::abs(variance - 998.5 * 998.5 * (n - 1) / n / n) > 1e-4 * variance;
        }
      }
      CHECK_MESSAGE(wrong == 0, oracle::text(shape));
    }
  }
}

TEST_CASE("whole reductions, and images, of equal values") {
  const auto x = from_array<float, 4>(oracle::broadcast(1.2345e30, {2, 1, 300, 50}));
  CHECK_VALUES(el::var(el::slice<0>(el::reshape(x, -1), 0, 1000)), 0);
  CHECK(el::mean(x).item() == 1.2345e30F);
  CHECK_VALUES(el::image::mean(x, el::image::nchw), oracle::broadcast(1.2345e30F, {2, 1}));
  CHECK_VALUES(el::image::stddev(x, el::image::nchw), oracle::broadcast(0, {2, 1}));
  const auto endless = from_array<float, 1>(oracle::broadcast(oracle::inf, {100}));
  CHECK_VALUES(el::mean(endless), oracle::inf);
  CHECK_VALUES(el::var(endless), oracle::nan);
}
