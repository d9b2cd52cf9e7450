// At kinks and ties, where differences say nothing, gradients are PyTorch's.
#include "grad/support.hpp"

namespace nn_test {
namespace {

// On whole numbers, as make_fixtures.py rounds them.
template <int... Ranks, class F>
void check_kinks(const std::string& name, const std::vector<extents>& shapes, F f) {
  const auto forward = [=](const auto&... xs) { return f(el::eval(el::round(xs))...); };
  const auto backward = [=](const auto& dy, const auto&... xs) { return el::vjp(f, dy, el::eval(el::round(xs))...); };
  check_against_pytorch(name, erased<double, Ranks...>(forward, backward, std::make_index_sequence<sizeof...(Ranks)>{}),
                        shapes, 1e-8);
}

TEST_CASE("kinks") {
  check_kinks<1>("kinks", {{20}}, [](auto x) {
    return nn::relu(x) + 2 * el::abs(x) + 4 * nn::leaky_relu(x, 0.3) + 8 * nn::softplus(x);
  });
  check_kinks<1, 1>("zero_powers", {{40}, {40}}, [](auto a, auto b) { return el::pow(el::abs(a), el::abs(b)); });
  check_kinks<2>("zero_factors", {{12, 4}}, [](auto x) { return el::prod<1>(x, el::keepdims) + el::cumprod<1>(x); });
  check_kinks<2>("zero_norms", {{40, 2}}, [](auto x) { return el::norm<1>(x) + el::stddev<1>(x, el::ddof{1}); });
  check_kinks<1, 1>("zero_logits", {{20}, {20}},
                    [](auto x, auto t) { return nn::binary_cross_entropy_with_logits(x, (t + 2) / 4); });
  check_kinks<1>("sure_guesses", {{20}},
                 [](auto p) { return nn::binary_cross_entropy((p + 2) / 4, el::full_like(p, 0.25)); });
}

TEST_CASE("ties") {
  check_kinks<1, 1>("ties", {{30}, {30}},
                    [](auto a, auto b) { return el::maximum(a, b) + 3 * el::minimum(a, b) + el::clip(a, -1, 1); });
  check_kinks<1, 1, 1>("clip_bounds", {{60}, {60}, {60}}, FUNCTION(el::clip));
  check_kinks<2>("tied_extremes", {{4, 7}}, [](auto x) { return el::max<1>(x) + 3 * el::min<1>(x) + el::max(x); });
  check_kinks<4>("tied_windows", {{1, 1, 6, 6}}, FUNCTION(nn::max_pool2d));
}

}  // namespace
}  // namespace nn_test
