// Gradients that must not compile, each with its first message. Case 0 is the nearest code that must.
#include "etl_like/grad.hpp"

namespace el = etl_like;

struct total {
  float identity() const { return 0; }
  float step(float s, float v) const { return s + v; }
  float merge(float s, float t) const { return s + t; }
  float finish(float s, el::index_t) const { return s; }
};

void misuse([[maybe_unused]] el::tensor<float, 1>& t, [[maybe_unused]] el::variable<float, 1>& v) {
  [[maybe_unused]] const auto twice = [](float p) { return 2 * p; };
#if CASE == 0
  el::grad([&](auto x) { return el::sum(x * el::eval(el::stop_gradient(el::map(twice, x)))); }, t);
#elif CASE == 1   // expect: no derivative; give it one with custom_vjp
  el::vjp([&](auto x) { return el::map(twice, x); }, t, t);
#elif CASE == 2   // expect: no derivative; give it one with custom_vjp
  v = v * el::reduce(v, total{});
#elif CASE == 3   // expect: would hide it from vjp or grad
  el::grad([](auto x) { return el::sum(el::eval(x)); }, t);
#elif CASE == 4   // expect: grad needs a result of rank 0
  el::grad([](auto x) { return x; }, t);
#elif CASE == 5   // expect: pass it as an operand
  el::custom_vjp([&](auto x) { return x * v; }, [](auto dy, auto) { return dy; })(t);
#elif CASE == 6   // expect: backward.. needs rank 0
  v.backward();
#elif CASE == 7   // expect: would hide it from vjp or grad
  el::grad([](auto x) { return el::sum(x * float(el::sum(x))); }, t);
#elif CASE == 8   // expect: cast the result of custom_vjp's forward
  el::custom_vjp([](auto x) { return x > 0; }, [](auto dy, auto) { return dy; })(v);
#elif CASE == 9   // expect: tie takes only variables or none
  el::tie(v, t) = std::tuple{v * 2, t * 2};
#elif CASE == 10  // expect: no derivative for complex numbers
  el::grad([](auto x) { return el::abs(el::prod(x * std::complex<float>(0, 1))); }, t);
#elif CASE == 11  // expect: no derivative for complex numbers
  el::grad([](auto x) { return el::sum(el::abs(el::cumprod<0>(x * std::complex<float>(0, 1)))); }, t);
#elif CASE == 12  // expect: grad needs a real result
  el::grad([](auto x) { return el::sum(x * std::complex<float>(0, 1)); }, t);
#endif
}
