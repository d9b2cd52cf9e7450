// Complex functions where a polar form or an overflow on the way would spoil an answer that exists.
#include "support/checks.hpp"

using namespace suite;

namespace {

using complex = std::complex<float>;

// Each part is within 1e-5 of the standard library's in double, or is the same infinity.
template <class E, class F>
void check_parts(const E& e, const el::tensor<complex, 1>& arguments, F standard) {
  const auto got = fetch(e);
  for (index_t i = 0; i < got.size(); ++i) {
    const complex wanted(standard(std::complex<double>(arguments(i))));
    const auto near = [](float p, float q) {
      return p == q || (std::isfinite(q) && std::abs(p - q) <= 1e-5F * std::abs(q));
    };
    CHECK_MESSAGE((near(got(i).real(), wanted.real()) && near(got(i).imag(), wanted.imag())), got(i).real(), ", ",
                  got(i).imag(), " at ", i);
  }
}

}  // namespace

TEST_CASE("whole powers are exact where the products are") {
  const tensor<complex, 1> base{complex(-7, 0), complex(0, 1),  complex(1, 2),
                                complex(0, 2),  complex(-1, 0), complex(4, 0)};
  const tensor<float, 1> exponent{2, 2, 3, -2, 1001, 0.5F};
  CHECK_VALUES(el::real(el::pow(base, exponent)), vec({49, -1, -11, -0.25, -1, 2}));
  CHECK_VALUES(el::imag(el::pow(base, exponent)), vec({0, 0, -2, 0, 0, 0}));
}

TEST_CASE("a part that overflows leaves the other alone") {
  const el::tensor<complex, 1> real_large{complex(95, 0),      complex(-95, 0),     complex(300, 0),
                                          complex(90, 1.5F),   complex(-90, 0.01F), complex(25, -2.0F),
                                          complex(0.5F, 0.25F)};
  const auto z = upload(real_large);
  check_parts(el::exp(z), real_large, [](auto v) { return std::exp(v); });
  check_parts(el::expm1(z), real_large, [](auto v) { return std::exp(v) - 1.0; });
  check_parts(el::sinh(z), real_large, [](auto v) { return std::sinh(v); });
  check_parts(el::cosh(z), real_large, [](auto v) { return std::cosh(v); });
  check_parts(el::tanh(z), real_large, [](auto v) { return std::tanh(v); });

  const el::tensor<complex, 1> imaginary_large{complex(0, 95), complex(0, -95), complex(1.5F, 90),
                                               complex(3e38F, 3e38F)};
  const auto w = upload(imaginary_large);
  check_parts(el::sin(w), imaginary_large, [](auto v) { return std::sin(v); });
  check_parts(el::cos(w), imaginary_large, [](auto v) { return std::cos(v); });
  check_parts(el::log(w), imaginary_large, [](auto v) { return std::log(v); });
  check_parts(el::sqrt(w), imaginary_large, [](auto v) { return std::sqrt(v); });
  CHECK_VALUES(el::abs(w / w - 1) < 1e-6F, vec({1, 1, 1, 1}));
}
