// The row kernel: shifted and ragged rows, what it holds between steps, and the reductions that keep whole packs.
#include "gpu/support/mirror.hpp"

namespace rows_test {

using namespace test;

template <class X>
auto softmax(const X& x) {
  const auto e = el::exp(x - el::max<1>(x, el::keepdims));
  return e / el::sum<1>(e, el::keepdims);
}

// Calls check(window), which gives the same columns of any array of that shape, for many starts and lengths.
template <class Check>
void for_windows(std::mt19937& random, Check check) {
  for (int trial = 0; trial < 40; ++trial) {
    auto shape = random_shape<2>(random, 6000);
    shape[1] += 11;
    const auto start = static_cast<index_t>(random() % 4), end = shape[1] - static_cast<index_t>(random() % 4);
    CAPTURE_SHAPE(shape);
    CAPTURE(start);
    CAPTURE(end);
    check(shape, [=](auto v) { return el::slice<1>(v, start, end); });
  }
}

TEST_CASE_TEMPLATE("fused rows may start and end anywhere, and write nothing outside themselves", T, float, double) {
  std::mt19937 random(31);
  for_windows(random, [&](const el::shape_t<2>& shape, auto window) {
    mirror<T, 2> x(shape, random), y(shape, random), weights({1, shape[1]}, random);
    const auto formula = [&](auto v, auto w) { return softmax(window(v)) * window(w); };
    CHECK(launches_to_assign(window(y.device()), formula(x.device(), weights.device())) == 1);
    const auto wanted = el::reference(formula(x.host(), weights.host()));
    std::copy(wanted.begin(), wanted.end(), window(y.host()).begin());
    CHECK(y.agrees(2e-6));
  });
}

TEST_CASE("the mean of a constant row is exact, wherever the row starts") {
  for (const index_t columns : {9, 15, 101, 1027}) {
    const el::gpu::tensor<float, 2> x = el::full(0.1F, 5, columns);
    const auto means = el::gpu::to_host(el::mean<1>(x));
    CHECK(std::ranges::count(means, 0.1F) == 5);
  }
}

TEST_CASE("a row over its own result has the bits of plain division, at any scale") {
  std::mt19937 random(36);
  el::tensor<float, 2> x(300, 64);
  for (index_t row = 0; row < 300; ++row) {
    const int exponent = static_cast<int>(random() % 250) - 140, spread = row % 3 == 0 ? 16 : 1;
    for (float& value : x[row]) {
      const auto digits = static_cast<float>(row % 7 == 0 ? (1 << 24) - 1 - random() % 9 : random() % (1 << 24));
      value = std::ldexp(random() % 2 == 0 ? digits : -digits, exponent - 24 + static_cast<int>(random() % spread));
    }
  }
  x(5, 5) = std::numeric_limits<float>::infinity();
  const auto dx = el::gpu::to_device(x);
  const auto got = el::gpu::to_host(dx / el::min<1>(el::abs(dx), el::keepdims));
  int mistakes = 0;
  for (index_t row = 0; row < 300; ++row) {
    const float divisor = el::min(el::abs(x[row]));
    for (index_t i = 0; i < 64; ++i) {
      const float wanted = x(row, i) / divisor;
      mistakes += got(row, i) == wanted || (std::isnan(wanted) && std::isnan(got(row, i))) ? 0 : 1;
    }
  }
  CHECK(mistakes == 0);
}

TEST_CASE("16-bit rows share a tile with their float results") {
  std::mt19937 random(32);
  for_windows(random, [&](const el::shape_t<2>& shape, auto window) {
    mirror<el::half, 2> x(shape, random);
    CHECK(matches_reference([&](auto v) { return softmax(el::cast<float>(window(v))); }, 2e-6, x));
  });
}

TEST_CASE("a site is recalled only if its constants and operands are the same, and does not take a live slot") {
  std::mt19937 random(33);
  mirror<float, 2> x({9, 200}, random), z({9, 200}, random);
  for (const float scale : {0.5F, 0.25F}) {
    for (mirror<float, 2>* other : {&x, &z}) {
      const auto formula = [&](auto v, auto w) {
        const auto e = el::exp(v * 0.5F);
        return (el::exp(w * scale) + v) / el::sum<1>(e + v * el::max<1>(v, el::keepdims) + 9.F, el::keepdims);
      };
      CHECK(matches_reference(formula, 2e-6, x, *other));
    }
  }
}

TEST_CASE("an operand that an earlier step holds keeps all its columns, as a last operand too") {
  std::mt19937 random(34);
  mirror<float, 2> x({9, 200}, random), z({9, 200}, random);
  const auto formula = [](auto v, auto w) { return (w * v + (w - v)) * el::max<1>(v, el::keepdims); };
  CHECK(matches_reference(formula, 2e-6, x, z));
}

TEST_CASE("a row's statistic may be updated in the launch that reads it") {
  std::mt19937 random(34);
  mirror<float, 2> x({3, 4096}, random), y({3, 4096}, random), running({3, 1}, random);
  const auto sources = [](auto v, auto old) {
    const auto mean = el::mean<1>(v, el::keepdims);
    return std::tuple{v * (mean + old), old * 0.5F + mean};
  };
  auto dy = y.device(), dr = running.device();
  el::tie(dy, dr) = sources(x.device(), dr);
  const auto wanted = sources(x.host(), running.host());
  y.expect(el::reference(std::get<0>(wanted)));
  running.expect(el::reference(std::get<1>(wanted)));
  CHECK((y.agrees(1e-6) && running.agrees(1e-6)));
}

TEST_CASE("sums whose packs straddle their results") {
  std::mt19937 random(35);
  for (const el::shape_t<3> shape : {el::shape_t<3>{11003, 3, 1}, {16500, 2, 1}, {700, 5, 49}, {67, 50, 10}}) {
    CAPTURE_SHAPE(shape);
    mirror<float, 3> x(shape, random);
    CHECK(matches_reference([](auto v) { return el::sum<0, 2>(v); }, 0, x));
    CHECK(matches_reference([](auto v) { return el::var<0, 2>(v); }, 1e-6, x));
  }
}

#if defined(ETL_LIKE_TEST_RUNNER)
TEST_CASE("a fused row is loaded once, and a costly function of it runs once") {
  el::gpu::tensor<float, 2> x(24, 1024), y(24, 1024);
  CHECK(counts_of([&] { y = softmax(x); }).wide_accesses == 2 * x.size() / 4);

  index_t calls = 0;
  const auto counted = el::map([to = &calls](float v) { return ++*to, v + 1; }, x);
  y = counted / el::sum<1>(counted, el::keepdims);
  CHECK(el::sum(y).item() == 24);
  CHECK(calls == x.size());
}

TEST_CASE("odd and narrow rows move 16 bytes at a time") {
  el::gpu::tensor<float, 2> x(24, 1023), y(24, 1023);
  CHECK(counts_of([&] { y = softmax(x); }).wide_accesses >= 2 * 24 * (1023 / 4 - 1));
  for (const el::shape_t<3> shape : {el::shape_t<3>{12000, 3, 1}, {84, 8, 49}}) {
    const el::gpu::tensor<float, 3> z(shape);
    CHECK(counts_of([&] { static_cast<void>(el::eval(el::sum<0, 2>(z))); }).wide_accesses == z.size() / 4);
  }
}

TEST_CASE("middling sizes fill the chip") {
  const runner::scoped_settings settings;
  settings->processors = 132;
  const auto blocks = [](const auto& formula) { return el::explain(formula).schedule.at(0).tasks; };
  const el::gpu::tensor<float, 2> x(1, 1 << 20);
  CHECK(blocks(el::sum(x)) == 128);
  CHECK(blocks(el::sum(el::slice<1>(x, 0, 1 << 16))) == 16);
  CHECK(blocks(softmax(el::slice<1>(x, 0, 1 << 15))) == 8);
}

TEST_CASE("a split's remainder gets a block, and not an extra turn") {
  const runner::scoped_settings settings;
  settings->processors = 4;
  constexpr index_t block_rows = 256 * 4 * 4;  // threads, turns, and a tile's rows
  const el::gpu::tensor<float, 2> x(10 * block_rows + 1, 4);
  CHECK(el::explain(el::sum<0>(x)).schedule.at(0).tasks == 11);
}
#endif

}  // namespace rows_test
