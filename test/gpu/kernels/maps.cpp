// Element-wise kernels, copies and scans, on any layout.
#include <sys/mman.h>

#include "gpu/support/mirror.hpp"

namespace maps_test {

using namespace test;

TEST_CASE("a map writes its destination's elements and nothing between them") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 120; ++trial) {
    const auto shape = random_shape<3>(random, 6000);
    auto thin = shape;
    thin[random() % 3] = 1;
    CAPTURE_SHAPE(shape);
    mirror<float, 3> a(shape, random, trial % 4 > 0), b(trial % 3 == 0 ? thin : shape, random, trial % 4 > 1),
        y(shape, random, trial % 4 > 2);
    y.device() = a.device() * 0.5F + b.device() * 2.F;
    y.expect(el::reference(a.host() * 0.5F + b.host() * 2.F));
    CHECK(y.agrees());
  }
}

TEST_CASE_TEMPLATE("strided copies keep the bits of every size of element", T, std::uint8_t, el::half, float,
                   std::int64_t, std::complex<double>) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 24; ++trial) {
    const auto shape = random_shape<2>(random, 3000);
    CAPTURE_SHAPE(shape);
    mirror<T, 2> from(shape, random, trial % 2 == 0), to(shape, random, trial % 3 == 0);
    to.device().assign(from.device());
    std::copy(from.host().begin(), from.host().end(), to.host().begin());
    CHECK(to.agrees());
  }
}

TEST_CASE("twelve axes that cannot be merged") {
  std::mt19937 random(3);
  el::shape_t<12> shape{};
  shape.fill(2);
  mirror<float, 12> a(shape, random, true), b(shape, random, true);
  CHECK(matches_reference([](auto p, auto q) { return p * 0.5F + q * 2.F; }, 0, a, b));
}

struct inverse {
  int numerator;
  ETL_LIKE_FN int operator()(int value) const { return numerator / value; }
};

TEST_CASE("a user's function is never called on a tile's padding") {
  const el::gpu::tensor<int, 1> x{1, 2, 3, 4, 6};
  CHECK(close(el::gpu::to_host(el::map(inverse{12}, x)), el::tensor<int, 1>{12, 6, 4, 3, 2}, 0));
}

// nvcc wants a marked lambda in a function whose address it can take.
void check_lambdas(float offset) {
  const el::gpu::tensor<float, 1> x{1, 2, 3};
  const auto add = [offset] ETL_LIKE_FN(float value) { return value + offset; };
  const auto twice = [] ETL_LIKE_FN(float value) { return 2 * value; };
  CHECK(close(el::gpu::to_host(el::map(add, el::map(twice, x) * 3.F)), el::tensor<float, 1>{16, 22, 28}, 0));
}

TEST_CASE("lambdas carry their captures to the GPU") { check_lambdas(10); }

TEST_CASE("an assignment that overlaps its source goes through scratch memory only if it must") {
  std::mt19937 random(4);
  mirror<float, 2> m({150, 150}, random);
  const auto d = m.device();
  CHECK(el::explain(d, d * 0.5F + d * 2.F).scratch_bytes == 0);
  m.expect(el::reference(m.host() * 0.5F + el::transpose(m.host()) * 2.F));
  CHECK(launches_to_assign(d, d * 0.5F + el::transpose(d) * 2.F) == 2);
  CHECK(m.agrees());
}

TEST_CASE("running sums of short, long and many lines") {
  std::mt19937 random(5);
  for (const el::shape_t<3> shape :
       {el::shape_t<3>{1, 1, 1}, {3, 16, 2}, {2, 17, 5}, {1, 5000, 1}, {2, 257, 3}, {3, 20, 1500}}) {
    CAPTURE_SHAPE(shape);
    mirror<float, 3> x(shape, random);
    const auto got = el::gpu::to_host(el::cumsum<1>(x.device()));
    const auto expected = x.host();
    for (index_t i = 0; i < expected.size(); ++i) {
      if (i / shape[2] % shape[1] > 0) expected.data()[i] += expected.data()[i - shape[2]];
    }
    CHECK(std::equal(got.begin(), got.end(), expected.data(), expected.data() + expected.size()));
  }
}

TEST_CASE("a misaligned pointer is refused before it can fault") {
  el::gpu::tensor<std::uint8_t, 1> bytes(16);
  CHECK_THROWS_AS(el::gpu::borrow(reinterpret_cast<float*>(bytes.data() + 1), 2), el::gpu::error);
}

TEST_CASE("a tensor made before a stream's scope and read after it is ordered with the scope's work") {
  const el::gpu::stream stream;
  el::gpu::tensor<float, 1> y(3);
  {
    const el::gpu::stream_scope on(stream);
    const el::gpu::tensor<float, 1> local{1, 2, 3};
    y = y * 0.5F + local * 2.F;
  }
  CHECK(close(el::gpu::to_host(y), el::tensor<float, 1>{2, 4, 6}, 0));
}

#if defined(ETL_LIKE_TEST_RUNNER)
TEST_CASE("each aligned operand moves 16 bytes at a time, whatever the others do") {
  el::gpu::tensor<float, 1> a(4099), y(4099);
  const auto wide_accesses = [&](index_t offset, index_t count) {
    el::gpu::synchronize();
    runner::counted() = {};
    el::slice<0>(y, 0, count) = el::slice<0>(a, 0, count) * 0.5F + el::slice<0>(a, offset, offset + count) * 2.F;
    el::gpu::synchronize();
    return runner::counted().wide_accesses;
  };
  CHECK(wide_accesses(0, 4096) == 3 * 1024);
  CHECK(wide_accesses(1, 4096) == 2 * 1024);
  CHECK(wide_accesses(0, 4099) >= 3 * 1020);
}

// Untouched pages take no memory, and only the runner can read them.
TEST_CASE("offsets past 2^32") {
  const index_t far = (index_t{1} << 32) + 16;
  void* const pages =
      mmap(nullptr, far + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(pages != MAP_FAILED);  // NOLINT(performance-no-int-to-ptr)
  auto* const memory = static_cast<std::uint8_t*>(pages);
  memory[0] = 3;
  memory[far] = 4;
  const auto ends = el::gpu::to_host(el::gpu::borrow(memory, {2}, {far}));
  munmap(pages, far + 1);
  CHECK(close(ends, el::tensor<std::uint8_t, 1>{3, 4}, 0));
}
#endif

}  // namespace maps_test
