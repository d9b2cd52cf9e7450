// Gradients through complex numbers, by PyTorch's convention. That of z is the derivative of a real loss by its real
// part, plus i times that by its imaginary part.
#pragma once

#include "etl_like/grad/rules.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class E>
inline constexpr value_t<E> imaginary_unit{0, 1};

// The functions whose slopes hold only for real numbers.
template <class Op>
concept has_complex_rule = one_of<Op, imag_fn, conj_fn, sign_fn, taxicab_fn, tanh_fn, asinh_fn, pow_fn>;

// Each gives the gradient of operand I from g, that of the result y.

template <int, class X>
auto complex_rule(imag_fn, const auto& g, const auto&, const X&) {
  return g * imaginary_unit<X>;
}

template <int>
auto complex_rule(conj_fn, const auto& g, const auto&, const auto&) {
  return conj(g);
}

template <int, class X>
auto complex_rule(sign_fn, const auto& g, const auto& y, const X& x) {
  return chain(imag(conj(y) * g), where(x == 0, 0, y * imaginary_unit<X> / abs(x)));
}

template <int, class X>
auto complex_rule(taxicab_fn, const auto& g, const auto&, const X& x) {
  return g * (sign(real(x)) + sign(imag(x)) * imaginary_unit<X>);
}

template <int>
auto complex_rule(tanh_fn, const auto& g, const auto& y, const auto&) {
  return chain(g, conj(1 - square(y)));
}

template <int>
auto complex_rule(asinh_fn, const auto& g, const auto& y, const auto&) {
  return chain(g, conj(1 / cosh(y)));
}

template <int I>
auto complex_rule(pow_fn, const auto& g, [[maybe_unused]] const auto& y, const auto& a, const auto& b) {
  if constexpr (I == 0) {
    return chain(g, conj(where(b == 0, 0, b * pow(a, b - 1))));
  } else {
    return chain(g, conj(where(a == 0 && imag(b) == 0 && real(b) >= 0, 0, y * log(a))));
  }
}

// Any other function with a complex result has a derivative, which is conjugated. One with a real result has a slope
// that is its gradient already.
template <class Result, class Slope>
auto as_gradient_slope(Slope by) {
  if constexpr (complex_number<Result> && requires { requires complex_number<value_t<Slope>>; }) {
    return conj(std::move(by));
  } else {
    return by;
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
