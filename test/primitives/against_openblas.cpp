// asum against OpenBLAS, in all four precisions.
#include <cblas.h>

#include <random>

#include "support/backend.hpp"

namespace {

float theirs(blasint n, const float* x, blasint incx) { return cblas_sasum(n, x, incx); }
double theirs(blasint n, const double* x, blasint incx) { return cblas_dasum(n, x, incx); }
float theirs(blasint n, const std::complex<float>* x, blasint incx) { return cblas_scasum(n, x, incx); }
double theirs(blasint n, const std::complex<double>* x, blasint incx) { return cblas_dzasum(n, x, incx); }

}  // namespace

TEST_CASE_TEMPLATE("asum agrees with OpenBLAS", T, float, double, std::complex<float>, std::complex<double>) {
  using real = decltype(std::abs(T{}));
  constexpr blasint longest = 200003, batch = 3, stride = 5;
  std::mt19937 generator(7);
  std::uniform_real_distribution<real> uniform(-1, 1);
  std::vector<T> x(3 * longest + batch * stride);
  std::generate_n(reinterpret_cast<real*>(x.data()), x.size() * sizeof(T) / sizeof(real),
                  [&] { return uniform(generator); });

  for (const blasint n : {-1, 0, 1, 2, 7, 31, 32, 33, 64, 100, 255, 1000, 4096, 10007, longest}) {
    for (const blasint incx : {-1, 0, 1, 2, 3}) {
      CAPTURE(n);
      CAPTURE(incx);
      const T* const list[batch] = {x.data(), x.data() + stride, x.data() + 2 * stride};
      real listed[batch], strided[batch];
      el::blas::asum_batched(n, list, incx, batch, listed);
      el::blas::asum_strided_batched(n, x.data(), incx, stride, batch, strided);
      // OpenBLAS adds in the elements' precision, so its own error grows with the length.
      const double tolerance = std::numeric_limits<real>::epsilon() * (8 + 2 * std::sqrt(std::abs(n)));
      for (blasint k = 0; k < batch; ++k) {
        const real wanted = theirs(n, list[k], incx);
        for (const real got : {el::blas::asum(n, list[k], incx), listed[k], strided[k]})
          CHECK(std::abs(got - wanted) <= tolerance * wanted);
      }
    }
  }
}
