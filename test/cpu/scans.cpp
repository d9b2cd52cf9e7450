// Running sums and products in each arrangement of lines, against plain loops and on any number of threads.
#include <tbb/task_arena.h>

#include "support/tuning.hpp"

using namespace suite;

namespace {

template <class T>
tensor<T, 3> random_lines(dice& d) {
  const index_t outer = d.pick({1, 1, 2, 7, 8, 17, 100}), inner = d.pick({1, 1, 1, 2, 3, 15, 16, 33, 1100});
  tensor<T, 3> x(outer, 1 + d.below(d.pick({3, 70, 600, 120'000}) / (outer * inner) + 3), inner);
  for (T& value : x) value = static_cast<T>(d.below(1000) + 1) / T(std::integral<T> ? 1 : 777);
  return x;
}

template <class T>
tensor<T, 3> scanned_on_threads(int count, const el::detail::cpu::tuning& sizes, const tensor<T, 3>& x,
                                bool is_stored) {
  return tbb::task_arena(count).execute([&] {
    const tuning_scope scope(sizes);
    return is_stored ? el::eval(el::cumsum<1>(x)) : el::eval(el::cumsum<1>(el::abs(x)));
  });
}

}  // namespace

TEST_CASE_TEMPLATE("running sums keep their bound, never fall, and have equal bits on any threads", T, float, double,
                   std::int64_t) {
  const long double bound = std::integral<T> ? 0 : sizeof(T) == 4 ? 5e-6 : 1e-14;
  for (int seed = 0; seed < seed_count(120); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const tensor<T, 3> x = random_lines<T>(d);
    const auto sizes = random_tuning(d);
    const tensor<T, 3> got = scanned_on_threads(1, sizes, x, true);
    CHECK(std::ranges::equal(got, scanned_on_threads(3, sizes, x, d.one_in(2))));
    const index_t inner = x.extent(2), line = x.extent(1) * inner;
    std::vector<long double> totals(static_cast<std::size_t>(x.size()));
    int wrong = 0;
    for (index_t i = 0; i < x.size(); ++i) {
      const bool starts = i % line < inner;
      totals[i] = (starts ? 0 : totals[i - inner]) + x.data()[i];
      wrong +=
          std::abs(got.data()[i] - totals[i]) > bound * totals[i] || (!starts && got.data()[i] < got.data()[i - inner]);
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("running products, and running sums of complex numbers") {
  for (int seed = 0; seed < seed_count(60); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const tuning_scope scope(random_tuning(d));
    const tensor<std::uint64_t, 3> x = random_lines<std::uint64_t>(d) * 2 + 1;
    const tensor<std::uint64_t, 3> products = el::cumprod<1>(x);
    const tensor<std::complex<double>, 3> sums = el::cumsum<1>(el::cast<double>(x) * std::complex<double>(1, -2));
    const index_t inner = x.extent(2), line = x.extent(1) * inner;
    int wrong = 0;
    for (index_t i = 0; i < x.size(); ++i) {
      const bool starts = i % line < inner;
      const auto term = static_cast<double>(x.data()[i]) * std::complex<double>(1, -2);
      wrong += products.data()[i] != (starts ? 1 : products.data()[i - inner]) * x.data()[i];
      wrong += sums.data()[i] != (starts ? term : sums.data()[i - inner] + term);
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("a long running sum overflows, or meets an infinity, just where a plain loop does") {
  constexpr index_t count = 50'000;
  constexpr double huge = 1.5e308;
  tensor<double, 1> x(count);
  x(10) = -huge, x(20'000) = huge, x(20'001) = huge, x(40'000) = oracle::inf, x(45'000) = -oracle::inf;
  oracle::array wanted = to_array(x);
  std::partial_sum(wanted.values.begin(), wanted.values.end(), wanted.values.begin());
  CHECK_VALUES(el::cumsum<0>(x), wanted);
}

TEST_CASE("sums stay right beside the largest double") {
  constexpr double largest = std::numeric_limits<double>::max(), small = -0x1.8p971;
  tensor<double, 1> x(100);
  x(0) = small, x(1) = largest;
  const tensor<double, 1> sums = el::cumsum<0>(x);
  CHECK(sums(1) == small + largest);
  CHECK(sums(99) == small + largest);
  CHECK(el::sum(x).item() == small + largest);
  CHECK(el::mean(x).item() == (small + largest) / 100);
}

TEST_CASE("a running sum does not fall between segments, even at a tie of its rounding") {
  tensor<float, 1> x(1600);
  x(0) = 1, x(1) = 0x1p-24F - 0x1p-46F;
  el::slice<0>(x, 100, 190) = 0.6F * 0x1p-52F;
  const tensor<float, 1> sums = el::cumsum<0>(x);
  CHECK(std::is_sorted(sums.begin(), sums.end()));
}

TEST_CASE("a scan may overwrite its own operand") {
  tensor<float, 2> x = el::ones<float>(40, 50);
  x = el::cumsum<1>(x);
  x = el::cumsum<0>(el::transpose(el::reshape(x, 50, 40)) * 0 + x);
  CHECK_VALUES(x, counting({40, 1}, 1) * counting({50}, 1));
}
