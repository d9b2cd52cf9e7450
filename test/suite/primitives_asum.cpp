// BLAS's sums of magnitudes. test/primitives holds them to OpenBLAS itself.
#include "support/tuning.hpp"

#if defined(ETL_LIKE_TEST_RUNNER)
#include "gpu/runner/runner.hpp"
#endif

using namespace suite;

namespace {

#if defined(ETL_LIKE_TEST_GPU)
using el::gpu::asum_batched;
using el::gpu::asum_strided_batched;

template <class T>
auto asum_of(index_t n, const T* x, index_t incx) {
  decltype(std::abs(T{})) result = -1;
  el::gpu::asum(n, x, incx, &result);
  return result;
}
#else
using el::blas::asum_batched;
using el::blas::asum_strided_batched;

template <class T>
auto asum_of(index_t n, const T* x, index_t incx) {
  return el::blas::asum(n, x, incx);
}
#endif

}  // namespace

TEST_CASE("asum: the manual's examples") {
  const tensor<float, 1> x{1, -2, 3, -4, 5, -6};
  CHECK(asum_of(6, x.data(), 1) == 21);
  CHECK(asum_of(3, x.data(), 2) == 9);
  tensor<float, 1> two(2);
  asum_strided_batched(2, x.data(), 1, 3, 2, two.data());
  CHECK_VALUES(two, vec({3, 9}));
  const tensor<std::complex<double>, 1> z{std::complex<double>(3, -4), std::complex<double>(-1, 2)};
  CHECK(asum_of(2, z.data(), 1) == 10);
}

TEST_CASE("asum: no elements give 0, and bad arguments throw before anything is written") {
  const tensor<float, 1> x{1, 2};
  const float* const null = nullptr;
  const float* const* const no_list = nullptr;
  CHECK(asum_of(0, null, 1) == 0);
  CHECK(asum_of(-1, null, 1) == 0);
  CHECK(asum_of(2, null, 0) == 0);
  CHECK(asum_of(2, x.data(), -1) == 0);
  CHECK(asum_of(1, x.data(), std::numeric_limits<index_t>::max()) == 1);
  CHECK_THROWS_WITH_AS(asum_of(2, null, 1), "asum: x is null", std::invalid_argument);
  CHECK_THROWS_AS(asum_of(index_t{1} << 40, x.data(), index_t{1} << 40), el::shape_error);

  tensor<float, 1> result{7, 7};
  const float* const list[] = {x.data(), nullptr};
  CHECK_THROWS_AS(asum_batched(2, list, 1, 2, result.data()), std::invalid_argument);
  CHECK_THROWS_AS(asum_batched(2, no_list, 1, 2, result.data()), std::invalid_argument);
  CHECK_THROWS_AS(asum_batched(0, list, 1, 0, nullptr), std::invalid_argument);
  CHECK_THROWS_AS(asum_strided_batched(2, null, 1, 0, 2, result.data()), std::invalid_argument);
  CHECK_THROWS_AS(asum_strided_batched(0, x.data(), 1, 0, 0, nullptr), std::invalid_argument);
  asum_batched(2, no_list, 1, 0, result.data());
  asum_strided_batched(2, null, 1, 0, -1, result.data());
  CHECK_VALUES(result, vec({7, 7}));
  asum_batched(0, no_list, 1, 1, result.data());
  CHECK_VALUES(result, vec({0, 7}));
  asum_strided_batched(2, null, -1, 0, 2, result.data());
  CHECK_VALUES(result, vec({0, 0}));
}

TEST_CASE_TEMPLATE("asum: any length, increment and batch", T, float, double, std::complex<float>,
                   std::complex<double>) {
  using real = decltype(std::abs(T{}));
  constexpr index_t parts = std::same_as<T, real> ? 1 : 2;
  for (int seed = 0; seed < seed_count(20); ++seed) {
    CAPTURE(seed);
    dice d(seed + 100 * sizeof(T) + parts);
    // The first two are long enough for the CPU's planner and the GPU's splits.
    const index_t n =
        seed < 2 ? index_t{530000 / sizeof(T)} + 1 : d.pick({1, 2, 7, 15, 16, 17, 63, 64, 65, 300, 4095, 4200});
    const index_t incx = seed < 2 ? seed + 1 : d.pick({1, 1, 2, 3}),
                  count = seed < 2 ? 2 : d.pick({1, 2, 3, n < 100 ? 300 : 5});
    const index_t stride = d.pick({0, 1, n * incx, n * incx + 3, -n}), start = stride < 0 ? -stride * (count - 1) : 0;
    sample<real, 1> x(d, {{}, {}, 0, (std::abs(stride) * (count - 1) + (n - 1) * incx + 1) * parts}, 1);
    const T* first = reinterpret_cast<const T*>(x.storage.data()) + start;

    std::vector<const T*> list;
    oracle::array wanted({count}, oracle::numbers(count));
    for (index_t k = 0; k < count; ++k) {
      list.push_back(first + k * stride);
      for (const index_t at : oracle::offsets({n, parts}, {incx * parts, 1}, (start + k * stride) * parts))
        wanted.values[k] += std::abs(x.memory.values[at]);
    }
    CHECK(asum_of(n, first, incx) == wanted.values[0]);

    // On the GPU, once with the list and the results on the host, and once with them on the device.
    el::tensor<real, 1> here(count);
    tensor<real, 1> there(count);
    const auto moved = space::allocate(list.size() * sizeof(void*));
    space::upload(moved.data(), list.data(), list.size() * sizeof(void*));
    asum_batched(n, list.data(), incx, count, here.data());
    asum_batched(n, static_cast<const T* const*>(moved.data()), incx, count, there.data());
    CHECK_VALUES(here, wanted);
    CHECK_VALUES(there, wanted);
    space::clear(there.data(), count * sizeof(real));
    asum_strided_batched(n, first, incx, stride, count, there.data());
    CHECK_VALUES(there, wanted);
  }
}

TEST_CASE("asum: the error does not grow with length") {
  const auto x = from_array<float, 1>(oracle::broadcast(-0.1, {1 << 18}));
  for (const index_t n : {1 << 17, 1 << 18}) {
    const float* const list[] = {x.data()};
    float listed = 0;
    asum_batched(n, list, 1, 1, &listed);
    CHECK(listed == doctest::Approx(0.1 * n).epsilon(5e-6));
    CHECK(asum_of(n, x.data(), 1) == doctest::Approx(0.1 * n).epsilon(5e-6));
  }
}

TEST_CASE("asum: more batches than a grid has rows") {
  constexpr index_t count = 65539;
  const auto x = from_array<float, 1>(counting({count + 1}));
  std::vector<const float*> list;
  oracle::array wanted({count}, {});
  for (index_t k = 0; k < count; ++k) {
    list.push_back(x.data() + k);
    wanted.values.push_back(2.0 * k + 1);
  }
  tensor<float, 1> listed(count), strided(count);
  asum_batched(2, list.data(), 1, count, listed.data());
  asum_strided_batched(2, x.data(), 1, 1, count, strided.data());
  CHECK_VALUES(listed, wanted);
  CHECK_VALUES(strided, wanted);
}

#if defined(ETL_LIKE_TEST_RUNNER)
TEST_CASE("asum: only a result on the host makes the call wait, and a null in a device list gives NaN") {
  const tensor<float, 1> x{1, -2};
  const float* const list[] = {x.data(), nullptr};
  const auto moved = space::allocate(sizeof list);
  space::upload(moved.data(), list, sizeof list);
  tensor<float, 1> result(3);
  runner::counted() = {};
  asum_batched(2, static_cast<const float* const*>(moved.data()), 1, 2, result.data());
  el::gpu::asum(1, x.data(), 1, result.data() + 2);
  CHECK(runner::counted().waits == 0);
  CHECK_VALUES(result, vec({3, oracle::nan, 1}));
}
#endif
