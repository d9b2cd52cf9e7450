// The row, column, narrow and split shapes, for each way in which a reducer takes a tile.
#include <set>

#include "gpu/support/mirror.hpp"
#include "support/skip.hpp"

namespace reductions_test {

using namespace test;

// Axes are not part of a kernel's type, so `formula` reduces the last axis or all but one, and layouts do the rest.
template <class T, class Formula>
std::set<std::string> check_layouts(Formula formula, double tolerance, int trials) {
  std::mt19937 random(11);
  std::set<std::string> shapes;
  for (int trial = 0; trial < trials; ++trial) {
    auto shape = random_shape<3>(random, 5000);
    if (trial == 0) shape = {1, 1, 40001};
    if (trial == 1) shape = {601, 1, 70};
    if (trial == 2) shape = {9001, 3, 1};
    if (trial == 3) shape = {1100, 70, 1};
    CAPTURE_SHAPE(shape);
    mirror<T, 3> x(shape, random, trial > 3 && trial % 3 > 0);
    CHECK(matches_reference(formula, tolerance, x));
    const auto loop = el::explain(formula(x.device())).schedule.at(0).steps.at(0);
    shapes.insert(loop.shape + (loop.split ? " split" : ""));
  }
  return shapes;
}

TEST_CASE("sums in every loop shape") {
  auto shapes = check_layouts<float>([](auto x) { return el::sum<0, 2>(x); }, 0, 60);
  shapes.merge(check_layouts<float>([](auto x) { return el::sum<2>(x); }, 0, 40));
  for (const char* shape : {"row", "row split", "column", "column split", "narrow", "narrow split"}) {
    CAPTURE(shape);
    CHECK(shapes.count(shape) == 1);
  }
}

TEST_CASE("sums of bytes and of complex numbers") {
  check_layouts<std::uint8_t>([](auto x) { return el::sum<0, 2>(x); }, 0, 20);
  check_layouts<std::complex<float>>([](auto x) { return el::sum<0, 2>(x); }, 0, 12);
}

TEST_CASE("reducers that pass a tile twice") {
  check_layouts<float>([](auto x) { return el::var<0, 2>(x); }, 1e-6, 20);
  check_layouts<double>([](auto x) { return el::logsumexp<0, 2>(x); }, 1e-13, 12);
}

TEST_CASE("argmax gives the first tie in any layout") {
  check_layouts<float>([](auto x) { return el::argmax<0>(x); }, 0, 20);
  check_layouts<float>([](auto x) { return el::argmax(x); }, 0, 20);
}

// Its state is too large for one pass through shared memory.
struct commonest_digit {
  struct counts {
    int of[32];
  };
  ETL_LIKE_FN counts identity() const { return {}; }
  ETL_LIKE_FN counts step(counts c, std::uint8_t value) const {
    ++c.of[value % 32];
    return c;
  }
  ETL_LIKE_FN counts merge(counts c, const counts& d) const {
    for (int i = 0; i < 32; ++i) c.of[i] += d.of[i];
    return c;
  }
  ETL_LIKE_FN int finish(const counts& c, index_t) const {
    int best = 0;
    for (int i = 1; i < 32; ++i) best = c.of[i] > c.of[best] ? i : best;
    return best;
  }
};

TEST_CASE("a user's reducer with a large state") {
  std::mt19937 random(12);
  mirror<std::uint8_t, 2> x({2, 9001}, random);
  CHECK(matches_reference([](auto v) { return el::reduce<1>(v, commonest_digit{}); }, 0, x));
}

TEST_CASE("sums of 1..n around the widths of a warp") {
  for (const index_t n : {31, 32, 33, 63, 64, 65}) {
    for (const index_t repeats : {1, 16}) {
      el::tensor<float, 2> values(n, repeats);
      for (index_t i = 0; i < values.size(); ++i)
        values.data()[i] = static_cast<float>(i / repeats + 1);  // NOLINT(bugprone-integer-division)
      CHECK(el::sum(el::gpu::to_device(values)).item() ==
            static_cast<float>(repeats * n * (n + 1) / 2));  // NOLINT(bugprone-integer-division)
    }
  }
}

TEST_CASE("a sum of a formula stores only partial totals, and gives the same bits each time") {
  std::mt19937 random(13);
  mirror<float, 1> a({100003}, random), b({100003}, random);
  const auto total = el::sum(a.device() * 0.1F + b.device() * 0.3F);
  el::gpu::tensor<float, 0> result;
  CHECK(launches_to_assign(result, total) == 2);
  CHECK(el::explain(total).passes == 1);
  CHECK(el::explain(total).scratch_bytes <= 256);
  CHECK(result.item() == total.item());
  CHECK(result.item() ==
        doctest::Approx(el::reference(el::sum(a.host() * 0.1F + b.host() * 0.3F)).item()).epsilon(1e-6));
}

TEST_CASE("a reduction writes straight into a strided destination") {
  std::mt19937 random(14);
  for (int trial = 0; trial < 12; ++trial) {
    const auto shape = random_shape<3>(random, 3000);
    CAPTURE_SHAPE(shape);
    mirror<float, 3> x(shape, random, true);
    mirror<float, 2> y({shape[2], shape[0]}, random, true);
    y.device() = el::transpose(el::sum<1>(x.device()));
    y.expect(el::reference(el::transpose(el::sum<1>(x.host()))));
    CHECK(y.agrees());
  }
}

TEST_CASE("the divider is exact for 63-bit numbers") {
  std::mt19937_64 random(15);
  for (int trial = 0; trial < 2000; ++trial) {
    const std::uint64_t divisor = std::max<std::uint64_t>(1, random() >> (1 + random() % 63));
    const auto divider = el::detail::device::divider::by(static_cast<index_t>(divisor));
    const std::uint64_t multiple = std::max(divisor, (random() >> 1) / divisor * divisor);
    for (const std::uint64_t n : {multiple, multiple - 1, std::uint64_t{0}, ~std::uint64_t{0} >> 1})
      CHECK(divider.quotient(n) == n / divisor);
  }
}

TEST_CASE("a grid stays within its limit for any shape") {
  const el::gpu::tensor<float, 2> one(1, 1);
  const auto huge = el::broadcast_to(one, index_t{1} << 40, 64);
  for (const auto& plan : {el::explain(el::sum<1>(huge)), el::explain(el::sum<0>(huge))}) {
    for (const auto& pass : plan.schedule) CHECK((pass.tasks > 0 && pass.tasks < 1 << 24));
  }
}

#if defined(ETL_LIKE_TEST_RUNNER)
constexpr bool is_slow_here = true;
#else
constexpr bool is_slow_here = false;
#endif

TEST_CASE("more than 2^32 elements" * doctest::test_suite("large")) {
  if (is_slow_here && !doctest::getContextOptions()->no_skip)
    return suite::skip("it takes the runner minutes; see --no-skip");
  const el::gpu::tensor<std::uint8_t, 1> one{1};
  CHECK(el::sum(el::broadcast_to(one, (index_t{1} << 32) + 3)).item() == 4294967299U);
}

}  // namespace reductions_test
