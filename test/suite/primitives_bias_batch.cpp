// The bias-batch reductions under ETL's names, and on the GPU its EGBLAS functions.
#include "support/layouts.hpp"

#if defined(ETL_LIKE_TEST_GPU)
#include "etl_like/egblas.hpp"
#endif

using namespace suite;

TEST_CASE("bias batch: ETL's names") {
  const auto x = from_array<float, 2>(counting({4, 3}, 1));
  const tensor<float, 1> zeros(3), centre{5.5F, 6.5F, 7.5F}, bias{100, 200, 300};
  CHECK_VALUES(el::bias_batch_sum_2d(x), vec({22, 26, 30}));
  CHECK_VALUES(el::bias_batch_mean_2d(x), vec({5.5, 6.5, 7.5}));
  CHECK_VALUES(el::bias_batch_var_2d(x, centre), vec({11.25, 11.25, 11.25}));
  CHECK_VALUES(el::bias_batch_var_2d(x, zeros), vec({41.5, 53.5, 67.5}));
  CHECK_VALUES(el::bias_add_2d(el::slice<0>(x, 0, 2), bias), shaped({2, 3}, {101, 202, 303, 104, 205, 306}));

  const auto y = from_array<float, 4>(counting({2, 3, 2, 2}, 1));
  const tensor<float, 1> mean = el::bias_batch_mean_4d(y);
  CHECK_VALUES(mean, vec({8.5, 12.5, 16.5}));
  CHECK_VALUES(el::bias_batch_sum_4d(y), vec({68, 100, 132}));
  CHECK_VALUES(el::bias_batch_var_4d(y, mean), vec({37.25, 37.25, 37.25}));
  const tensor<float, 4> shifted = el::bias_add_4d(y, bias);
  CHECK_VALUES(el::bias_batch_mean_4d(shifted), vec({108.5, 212.5, 316.5}));

  const tensor<float, 1> one(1);
  CHECK_THROWS_AS(el::bias_add_4d(y, one), el::shape_error);
  CHECK_THROWS_AS(el::bias_batch_var_2d(x, one), el::shape_error);
}

#if defined(ETL_LIKE_TEST_GPU)
TEST_CASE("egblas: the increments lie between elements, and bad arguments write nothing") {
  const auto a = from_array<float, 1>(counting({8}, 1));
  tensor<float, 1> b{-1, -1, -1};
  CHECK_THROWS_WITH_AS(el::egblas::bias_batch_sum(2, 2, nullptr, 1, b.data(), 1), "egblas::bias_batch_sum: A is null",
                       std::invalid_argument);
  CHECK_THROWS_AS(el::egblas::bias_batch_mean4(2, 2, 1, 1, a.data(), nullptr), std::invalid_argument);
  CHECK_THROWS_AS(el::egblas::bias_batch_var(2, 2, a.data(), 1, nullptr, 1, b.data(), 1), std::invalid_argument);
  CHECK_THROWS_AS(el::egblas::bias_batch_sum(2, 2, a.data(), 1, b.data(), 0), std::invalid_argument);
  CHECK_THROWS_AS(el::egblas::bias_batch_sum(2, 2, a.data(), SIZE_MAX, b.data(), 1), std::invalid_argument);
  CHECK_THROWS_AS(el::egblas::bias_batch_sum4(SIZE_MAX / 4, 2, 4, 4, a.data(), b.data()), std::invalid_argument);
  el::egblas::bias_batch_sum(2, 0, nullptr, 1, b.data(), 1);
  CHECK_VALUES(b, vec({-1, -1, -1}));
  el::egblas::bias_batch_sum(2, 2, a.data(), 2, b.data(), 2);
  CHECK_VALUES(b, vec({6, -1, 10}));
  el::egblas::bias_batch_sum(0, 2, nullptr, 1, b.data(), 1);
  el::egblas::bias_batch_mean(0, 1, nullptr, 1, b.data() + 2, 1);
  CHECK_VALUES(b, vec({0, 0, oracle::nan}));
}

TEST_CASE_TEMPLATE("egblas: upstream's shapes", T, float, double) {
  const double tolerance = sizeof(T) == 4 ? 5e-6 : 1e-13;
  dice d(sizeof(T));
  // The fourth of upstream's shapes, 132 x 21 x 49 x 145, is too slow for the runner.
#if defined(ETL_LIKE_TEST_RUNNER)
  const index_t most_images = 1;
#else
  const index_t most_images = 132;
#endif
  for (const oracle::extents& shape : std::vector<oracle::extents>{
           {128, 257, 1, 1}, {11, 13, 33, 33}, {9, 15, 41, 45}, {most_images, 21, 49, 145}, {132, 21, 7, 8}}) {
    const index_t b = shape[0], n = shape[1], w = shape[2], h = shape[3];
    const bool flat = w * h == 1;
    const index_t lda = flat ? 3 : 1, ldb = flat ? 2 : 1, ldy = flat ? 5 : 1;
    sample<T, 1> a(d, {{}, {}, 0, oracle::count(shape) * lda}), centre(d, {{}, {}, 0, n * ldb});
    oracle::array sum({n * ldy}, oracle::numbers(n * ldy)), mean = sum, variance = sum;
    for (index_t i = 0; i < oracle::count(shape); ++i) {
      const index_t j = i / (w * h) % n;
      sum.values[j * ldy] += a.memory.values[i * lda];
      variance.values[j * ldy] += std::pow(a.memory.values[i * lda] - centre.memory.values[j * ldb], 2);
    }
    for (index_t j = 0; j < n * ldy; ++j) {
      mean.values[j] = sum.values[j] / static_cast<double>(b * w * h);
      variance.values[j] /= static_cast<double>(b * w * h);
    }

    tensor<T, 1> y(n * ldy);
    const T *x = a.storage.data(), *given = centre.storage.data();
    flat ? el::egblas::bias_batch_sum(b, n, x, lda, y.data(), ldy)
         : el::egblas::bias_batch_sum4(b, n, w, h, x, y.data());
    CHECK_VALUES(y, sum);
    flat ? el::egblas::bias_batch_mean(b, n, x, lda, y.data(), ldy)
         : el::egblas::bias_batch_mean4(b, n, w, h, x, y.data());
    CHECK_VALUES(y, mean, tolerance);
    flat ? el::egblas::bias_batch_var(b, n, x, lda, given, ldb, y.data(), ldy)
         : el::egblas::bias_batch_var4(b, n, w, h, x, given, y.data());
    CHECK_VALUES(y, variance, tolerance);
  }
}
#endif
