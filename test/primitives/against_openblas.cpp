// Our asum and OpenBLAS's against an exact sum, in all four precisions.
#include <cblas.h>

#include <random>

#include "support/backend.hpp"
#include "support/oracle.hpp"
#include "support/peer.hpp"

namespace {

float theirs(blasint n, const float* x, blasint incx) { return cblas_sasum(n, x, incx); }
double theirs(blasint n, const double* x, blasint incx) { return cblas_dasum(n, x, incx); }
float theirs(blasint n, const std::complex<float>* x, blasint incx) { return cblas_scasum(n, x, incx); }
double theirs(blasint n, const std::complex<double>* x, blasint incx) { return cblas_dzasum(n, x, incx); }

// Compensated, so it is within one rounding of a double.
template <class T>
double exact_asum(blasint n, const T* x, blasint incx) {
  oracle::numbers magnitudes;
  for (blasint i = 0; i < n && incx > 0; ++i) {
    magnitudes.push_back(std::abs(std::real(x[i * incx])));
    magnitudes.push_back(std::abs(std::imag(x[i * incx])));
  }
  return oracle::sum(magnitudes);
}

}  // namespace

TEST_CASE_TEMPLATE("asum, beside OpenBLAS's", T, float, double, std::complex<float>, std::complex<double>) {
  using real = decltype(std::abs(T{}));
  constexpr blasint longest = 200003, batch = 3, stride = 5;
  std::mt19937 generator(7);
  std::uniform_real_distribution<real> uniform(-1, 1);
  std::vector<T> x(3 * longest + batch * stride);
  std::generate_n(reinterpret_cast<real*>(x.data()), x.size() * sizeof(T) / sizeof(real),
                  [&] { return uniform(generator); });

  suite::peer openblas("OpenBLAS");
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
      const double our_tolerance = std::min(tolerance, sizeof(real) == 4 ? 5e-6 : 1e-14);  // docs/accuracy.md
      for (blasint k = 0; k < batch; ++k) {
        const double wanted = exact_asum(n, list[k], incx), their_sum = theirs(n, list[k], incx);
        for (const real got : {el::blas::asum(n, list[k], incx), listed[k], strided[k]})
          CHECK(std::abs(got - wanted) <= our_tolerance * wanted);
        openblas.record(std::abs(their_sum - wanted) <= tolerance * wanted, their_sum, wanted,
                        [&] { return "n = " + std::to_string(n) + ", incx = " + std::to_string(incx); });
      }
    }
  }
  openblas.report();
}
