// Derivatives where the obvious rule overflows, cancels or divides 0 by 0.
#include "grad/support.hpp"

namespace nn_test {
namespace {

using floats = tensor<float, 1>;

template <class F, class X>
auto slopes_of(F f, const X& x) {
  return std::get<0>(el::vjp(f, 1, x));
}

// Each value to within a share of itself, however small it is.
template <class E>
void check_each(const E& e, const std::vector<double>& expected) {
  const array actual = to_array(e);
  REQUIRE(actual.values.size() == expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    INFO("element " << i << " is " << actual.values[i] << ", and should be " << expected[i]);
    CHECK(std::abs(actual.values[i] - expected[i]) <= 1e-5 * std::abs(expected[i]));
  }
}

TEST_CASE("gradients through a mask of -1e9") {
  check_each(slopes_of(FUNCTION(el::logsumexp), floats(el::full(-1e9F, 4))), {0.25, 0.25, 0.25, 0.25});
  check_each(slopes_of(FUNCTION(el::logsumexp), floats{1e7, 1e7 + 1}), {0.26894142, 0.73105858});
  const tensor<float, 2> q{{0, 1}}, k{{1, 0}, {0, 1}, {1, 1}}, v{{1}, {2}, {6}}, mask = el::full(-1e9F, 1, 3);
  check_each(slopes_of([&](auto m) { return nn::attention(q, k, v, m); }, mask), {-2. / 3, -1. / 3, 1});
}

TEST_CASE("gradients where a rule would divide 0 by 0, or take infinity from itself") {
  const floats zero{0}, nothing{-std::numeric_limits<float>::infinity()};
  check_each(slopes_of([](auto x) { return el::atan2(x, x) + el::hypot(x, x); }, zero), {0});
  check_each(slopes_of(FUNCTION(el::nanstd), floats{3, std::nanf(""), 3}), {0, 0, 0});
  check_each(slopes_of([](auto x) { return el::logaddexp(el::logaddexp(x, x + 1), 5); }, nothing), {0});
  check_each(slopes_of([](auto x) { return el::logaddexp(el::logsumexp(x), 5); }, nothing), {0});
  check_each(slopes_of(FUNCTION(el::norm), tensor<double, 1>{3e170, 4e170}), {0.6, 0.8});
}

TEST_CASE("gradients of products whose factors are tiny or 0") {
  check_each(slopes_of(FUNCTION(el::prod), floats{1e-40F, 3, 2}), {6, 2 * double{1e-40F}, 3 * double{1e-40F}});
  check_each(slopes_of(FUNCTION(el::prod), floats{1e-25F, 1e-25F, 4}), {4e-25, 4e-25, 0});
  check_each(slopes_of(FUNCTION(el::prod), tensor<double, 2>{{1e-200, 3}, {1e-200, 4}}), {12e-200, 0, 12e-200, 0});
  const auto last = [](auto x) { return el::slice<0>(el::cumprod<0>(x), 2, 3); };
  check_each(slopes_of(last, floats{1e-40F, 3, 2}), {6, 2 * double{1e-40F}, 3 * double{1e-40F}});
  check_each(slopes_of(last, floats{1e-25F, 1e-25F, 4}), {4e-25, 4e-25, 0});
  check_each(slopes_of([](auto x) { return slopes_of(FUNCTION(el::cumprod<0>), x); }, floats{3, 0, 5}), {6, 9, 3});
  check_each(slopes_of([](auto x) { return slopes_of(FUNCTION(el::prod), x); }, floats{3, 0, 0}), {0, 3, 3});
}

TEST_CASE("gradients of variances beside a large mean") {
  const floats x{1e7, 1e7 + 1, 1e7 + 1};
  check_each(slopes_of(FUNCTION(el::var), x), {-4. / 9, 2. / 9, 2. / 9});
  check_each(slopes_of(FUNCTION(el::nanvar), x), {-4. / 9, 2. / 9, 2. / 9});
  const double share = std::sqrt(2.) / 6;
  check_each(slopes_of(FUNCTION(el::stddev), x), {-2 * share, share, share});
}

TEST_CASE("slopes keep their digits where a function levels off") {
  const floats x{-18, 18};
  const double tail = std::exp(-18.0);
  check_each(slopes_of(FUNCTION(el::sigmoid), x), {tail, tail});
  check_each(slopes_of([](auto v) { return el::tanh(v / 2); }, x), {2 * tail, 2 * tail});
  const floats right{0, 1}, wrong{1, 0};
  check_each(slopes_of([&](auto v) { return nn::binary_cross_entropy_with_logits(v, right); }, x),
             {tail / 2, -tail / 2});
  check_each(nn::binary_cross_entropy_with_logits_backward(x, right), {tail / 2, -tail / 2});
  check_each(slopes_of([&](auto v) { return nn::binary_cross_entropy(el::sigmoid(v), right); }, x),
             {tail / 2, -tail / 2});
  check_each(slopes_of([&](auto v) { return nn::binary_cross_entropy(el::sigmoid(v), wrong); }, x), {-0.5, 0.5});

  // A stored probability of 1 has lost the digits, but the gradient must keep its sign and not explode.
  const variable<1, float> logits = x, p = el::sigmoid(logits);
  variable<0, float>(nn::binary_cross_entropy(p, wrong)).backward();
  const double rough = to_array(logits.grad()).values[1];
  CHECK((0.1 < rough && rough <= 0.5));
}

TEST_CASE("gradients of norms, deviations and products at the ends of the range") {
  const double half = std::sqrt(0.5), share = std::sqrt(2.) / 6;
  for (const float size : {0x1p-135F, 3e38F})
    check_each(slopes_of(FUNCTION(el::norm), floats{size, -size}), {half, -half});
  check_each(slopes_of(FUNCTION(el::stddev), floats{0x1p-135F, -0x1p-135F}), {0.5, -0.5});
  check_each(slopes_of(FUNCTION(el::stddev), floats{-3e38F, 3e38F, 3e38F}), {-2 * share, share, share});
  check_each(slopes_of(FUNCTION(el::prod), tensor<double, 2>{{1e200, 1e200}, {1e-200, 1e-200}}),
             {1e-200, 1e-200, 1e200, 1e200});
  const auto last_product = [](auto x) { return el::cumprod<0>(x)[-1]; };
  check_each(slopes_of(last_product, tensor<double, 1>{1e200, 1e200, 1e-200, 1e-200}), {1e-200, 1e-200, 1e200, 1e200});
}

TEST_CASE("the gradient of cumprod's gradient, by its operand and by what comes in") {
  check_vjp<2, 2>({{{3, 2}, {3, 2}}},
                  [](auto x, auto dy) { return std::get<0>(el::vjp(FUNCTION(el::cumprod<0>), dy, x)); });
}

TEST_CASE("a confident cross-entropy keeps its digits") {
  const tensor<float, 2> logits{{0, 20, 0}}, one_hot{{0, 1, 0}};
  const tensor<int, 1> label{1};
  const double tail = std::exp(-20.0);
  const auto check = [&](const auto&... settings) {
    check_each(nn::cross_entropy(logits, settings...), {2 * tail});
    check_each(nn::cross_entropy_backward(logits, settings...), {tail, -2 * tail, tail});
    check_each(slopes_of([&](auto z) { return nn::cross_entropy(z, settings...); }, logits), {tail, -2 * tail, tail});
  };
  check(label);
  check(label, floats{1, 2, 3});
  check(one_hot);
}

TEST_CASE("a remainder's slope counts the divisors that were taken off") {
  check_each(slopes_of([](auto y) { return 1 % y; }, floats{0.1F}), {-9});
  check_each(slopes_of([](auto y) { return el::remainder(1, y); }, floats{0.1F}), {-9});
}

}  // namespace
}  // namespace nn_test
