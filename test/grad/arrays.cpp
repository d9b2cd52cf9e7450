// The gradients of reductions, views, joins, takes and products.
#include <random>

#include "grad/support.hpp"

namespace nn_test {
namespace {

TEST_CASE("reductions") {
  check_vjp<3>({{{2, 3, 4}}, {{1, 3, 1}}}, [](auto x) {
    return el::sum<0, 2>(x) + 2 * el::mean<0, 2>(x) + 3 * el::max<0, 2>(x) + el::min(x) + el::prod<0, 2>(x) +
           el::logsumexp<0, 2>(x) + el::asum<0, 2>(x) + el::norm<0, 2>(x);
  });
  check_vjp<2>({{{3, 4}}}, [](auto x) {
    return x * el::var<1>(x, el::ddof{1}, el::keepdims) + el::stddev<0>(x) +
           el::nanmean<0>(el::where(x > 1.8, not_a_number, x));
  });
}

TEST_CASE("random chains of views") {
  std::mt19937 random(7);
  const auto pick = [&](index_t low, index_t high) {
    return std::uniform_int_distribution<index_t>(low, high)(random);
  };
  el::range rows, columns;
  index_t window = 0, copies = 0;
  const auto f = [&](auto x) {
    const auto part = el::sliding_window<0>(el::transpose(x), window)(rows, columns);
    return el::reshape(el::broadcast_to(el::flip<2>(part), copies, part.extent(0), part.extent(1), window), -1);
  };
  for (int round = 0; round < 40; ++round) {
    const extents shape{pick(1, 5), pick(1, 6)};
    for (el::range* own : {&rows, &columns}) {
      const index_t step = pick(1, 3);
      *own = pick(0, 1) == 0 ? el::range{pick(0, 2), pick(2, 7), step} : el::range{pick(0, 6), {}, -step};
    }
    window = pick(1, shape[1]);
    copies = pick(1, 2);
    CAPTURE(round);
    check_vjp<2>({{shape}}, f);
  }
}

TEST_CASE("neighbourhoods") {
  check_vjp<2, 2>({{{4, 3}, {2, 3}}}, [](auto x, auto taps) { return el::correlate(x, taps, el::reflect); });
  check_recorded<2, 1>({{{2, 5}, {4}}}, [](auto x, auto taps) { return el::correlate<1>(x * x, taps, 2); });
  const tensor<int, 1> columns{2, 0, 2};
  check_vjp<2>({{{3, 3}}}, [&](auto x) { return x(el::range{1}, columns); });
}

TEST_CASE("joins and pads") {
  for (const el::pad_mode mode : {el::edge, el::reflect, el::wrap}) {
    check_vjp<2>({{{2, 3}}, {{1, 1}}},
                 [=](auto x) { return el::pad<1>(x, 4, 2, mode) * el::roll<1>(el::pad<1>(x, 1, 5, 7), 2); });
  }
  check_vjp<2, 2>({{{2, 3}, {1, 3}}}, [](auto a, auto b) {
    return el::concatenate<0>(a, b, a) * el::stack(el::unstack(el::concatenate<0>(b, el::repeat<0>(a, 2))));
  });
}

TEST_CASE("takes, masks, sorts and scans") {
  const tensor<int, 2> picks{{2, -1}, {0, 2}};
  check_vjp<3>({{{2, 3, 2}}}, [=](auto x) { return el::take<1>(x, picks); });
  check_vjp<2>({{{2, 3}}, {{1, 3}}}, [=](auto x) { return el::take_along_axis<1>(x, picks); });
  check_vjp<2>({{{3, 4}}}, [](auto x) {
    return el::sort<0>(x, el::descending) + el::cumsum<1>(x) + el::cumprod<0>(x) + el::sum(x[x > 0]) +
           el::topk<1>(x, 1).values + el::quantile<0>(x, 0.3) + el::trace(x);
  });
  CHECK_THROWS_AS(
      el::eval(std::get<0>(el::grad([=](auto x) { return el::sum(el::take(x, picks)); }, tensor<double, 1>(2)))),
      el::index_error);
}

TEST_CASE("products") {
  const auto product = [](auto a, auto b) { return el::matmul(a, b); };
  check_vjp<3, 3>({{{2, 3, 4}, {2, 4, 2}}, {{1, 3, 4}, {2, 4, 1}}, {{2, 2, 0}, {1, 0, 3}}}, product);
  check_vjp<1, 3>({{{4}, {2, 4, 3}}}, product);
  check_vjp<3, 1>({{{2, 3, 4}, {4}}}, product);
  check_vjp<1, 1>({{{4}, {4}}}, product);
  check_vjp<3, 2>({{{2, 3, 4}, {3, 2}}}, [](auto a, auto b) { return el::einsum<"bij,ik->kjb">(a, b); });
}

TEST_CASE("attention, with keys that a batch shares and a learned mask") {
  check_vjp<4, 4, 4, 3>({{{2, 4, 3, 2}, {1, 2, 4, 2}, {2, 2, 4, 3}, {4, 1, 4}}}, [](auto q, auto k, auto v, auto mask) {
    return nn::attention(q, k, v, mask, {.causal = true});
  });
}

TEST_CASE("the gradient of a convolution's gradient") {
  const auto energy = [](auto x, auto w) {
    return el::sum(el::square(nn::avg_pool2d(nn::conv2d(x, w, {.padding = 1}))));
  };
  check_vjp<4, 4>({{{1, 2, 3, 3}, {2, 2, 2, 2}}}, [=](auto x, auto w) {
    const auto [dx, dw] = el::grad(energy, x, w);
    return dx * el::sum(dw);
  });
}

}  // namespace
}  // namespace nn_test
