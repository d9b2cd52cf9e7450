// The public warp sums, against sums taken on the host.
#include "etl_like/gpu/warp.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <random>

#include "gpu/support/per_thread.hpp"

#if defined(ETL_LIKE_TEST_RUNNER)
#include "gpu/runner/runner.hpp"
#endif

namespace warp_test {

namespace warp = etl_like::gpu::warp;
using etl_like::bfloat16;
using etl_like::half;
using etl_like::gpu::vec;
using test::lanes;
using test::per_thread;
using warp::method;

template <class T>
struct sum_lanes {
  ETL_LIKE_DEVICE T operator()(int) const { return warp::sum(static_cast<T>(warp::lane())); }
};

TEST_CASE_TEMPLATE("every lane gets its warp's total", T, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t,
                   half, bfloat16, float, double) {
  for (const T total : per_thread<T>(128, sum_lanes<T>{})) CHECK(double(total) == (lanes() == 32 ? 496 : 2016));
}

struct sum_components {
  ETL_LIKE_DEVICE vec<std::int64_t, 3> operator()(int thread) const {
    return warp::sum(vec<std::int64_t, 3>{{thread, std::int64_t{1} << 40, INT64_MAX}});
  }
};

TEST_CASE("a vec is summed by component, each warp apart, and integers wrap") {
  const int n = lanes();
  const auto totals = per_thread<vec<std::int64_t, 3>>(128, sum_components{});
  for (int thread = 0; thread < 128; ++thread) {
    CHECK(totals[thread][0] == thread / n * n * n + n * (n - 1) / 2);
    CHECK(totals[thread][1] == std::int64_t{n} << 40);
    CHECK(totals[thread][2] == -n);
  }
}

template <int Lanes, int Stride>
struct sum_groups {
  ETL_LIKE_DEVICE vec<int, 2> operator()(int thread) const {
    return warp::lane_group_sum<Lanes, Stride>(vec<int, 2>{{thread, 1}});
  }
};

template <int Lanes, int Stride>
int check_groups() {
  const auto totals = per_thread<vec<int, 2>>(64, sum_groups<Lanes, Stride>{});
  for (int thread = 0; thread < 64; ++thread) {
    const int first = thread - thread / Stride % Lanes * Stride;
    CHECK(totals[thread][0] == Lanes * first + Stride * Lanes * (Lanes - 1) / 2);
    CHECK(totals[thread][1] == Lanes);
  }
  return totals[0][0];
}

TEST_CASE("lane groups all reduce at once") {
  CHECK(check_groups<4, 1>() == 6);
  CHECK(check_groups<4, 8>() == 48);
  CHECK(check_groups<1, 1>() == 0);
  CHECK(check_groups<2, 4>() == 4);
  CHECK(check_groups<32, 1>() == 496);
}

template <class Intermediate, method Method, class T, int N>
struct sum_all {
  const vec<T, N>* values;
  ETL_LIKE_DEVICE float operator()(int thread) const { return warp::sum<Intermediate, Method, float>(values[thread]); }
};

// The total over one warp whose lane t holds value(t, i) in component i. All lanes must agree on its bits.
template <class Intermediate, method Method, class T, int N, class Value>
float total_of(Value value) {
  std::vector<vec<T, N>> values(lanes());
  for (int lane = 0; lane < lanes(); ++lane) {
    for (int i = 0; i < N; ++i) values[lane][i] = static_cast<T>(value(lane, i));
  }
  const test::device::scratch memory(values.size() * sizeof(vec<T, N>));
  test::device::copy_to_device(memory.get(), values.data(), values.size() * sizeof(vec<T, N>));
  const auto totals = per_thread<float>(lanes(), sum_all<Intermediate, Method, T, N>{memory.get<vec<T, N>>()});
  for (const float total : totals) CHECK((total == totals[0] || (std::isnan(total) && std::isnan(totals[0]))));
  return totals[0];
}

template <class Intermediate>
void check_tensor_core() {
  constexpr method core = method::tensor_core;
  const auto lane_and_one = [](int lane, int i) { return i == 0 ? lane : 1; };
  CHECK(total_of<Intermediate, core, Intermediate, 2>(lane_and_one) == (lanes() == 32 ? 528 : 2080));

  // Small integers are exact in every format, so a value dropped or counted twice by a wrong layout shows.
  std::mt19937 random(7);
  for (int trial = 0; trial < 8; ++trial) {
    int expected = 0;
    const auto draw = [&](int, int) {
      const int value = static_cast<int>(random() % 401) - 200;
      expected += value;
      return value;
    };
    const float total =
        trial % 2 == 0 ? total_of<Intermediate, core, float, 1>(draw) : total_of<Intermediate, core, float, 7>(draw);
    CHECK(total == expected);
  }

  const auto only = [](float first, float second) {
    return total_of<Intermediate, core, float, 1>([=](int lane, int) {
      return lane == 0 ? first : lane == 1 ? second : 0.F;
    });
  };
  const float step = std::is_same_v<Intermediate, bfloat16> ? 0x1p-7F : 0x1p-10F;
  const float infinity = std::numeric_limits<float>::infinity();
  CHECK(only(256, 1) == 257);
  CHECK(only(4096, 1) == 4097);
  CHECK(only(1 + step / 4, 0) == 1);
  CHECK(only(1 + 3 * step / 4, 0) == 1 + step);
  CHECK(only(infinity, 1) == infinity);
  CHECK(std::isnan(only(1, std::nanf(""))));
}

TEST_CASE("one total over lanes and components, by shuffles") {
  CHECK(total_of<half, method::shuffle, float, 2>([](int lane, int i) { return i == 0 ? lane : 1; }) ==
        (lanes() == 32 ? 528 : 2080));
}

TEST_CASE_TEMPLATE("the matrix unit rounds its inputs and not its partial sums", T, half, bfloat16, float) {
  check_tensor_core<T>();
}

#if defined(ETL_LIKE_TEST_RUNNER)
TEST_CASE_TEMPLATE("a chip without a matrix unit gives the same meaning", T, half, bfloat16, float) {
  for (const bool has_unit : {true, false}) {
    const runner::scoped_settings settings;
    settings->matrix_unit = has_unit;
    runner::counted() = {};
    check_tensor_core<T>();
    CHECK((runner::counted().matrix_instructions > 0) == has_unit);
  }
}

TEST_CASE("a lane group wider than the chip's warp stops the kernel") {
  const runner::scoped_settings recovery;
  if (lanes() == 64) {
    CHECK(check_groups<4, 16>() == 96);
  } else {
    CHECK_THROWS_AS((check_groups<4, 16>()), etl_like::gpu::error);
  }
}
#endif

}  // namespace warp_test
