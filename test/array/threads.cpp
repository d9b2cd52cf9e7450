// The host's sorts, masks and scatters at sizes that share the work, against plain loops and on any number of threads.
#include <tbb/task_arena.h>

#include "support/tuning.hpp"

using namespace suite;

namespace {

template <class T>
tensor<T, 2> random_rows(dice& d, index_t rows, index_t length) {
  const index_t distinct = d.pick({1, 3, 100, 1 << 30}), nan_share = std::is_integral_v<T> ? 0 : d.pick({0, 0, 1, 9});
  tensor<T, 2> x(rows, length);
  for (T& value : x)
    value = d.below(10) < nan_share ? T(std::numeric_limits<T>::quiet_NaN())
                                    : static_cast<T>(d.below(distinct) - (distinct >> 1));
  return x;
}

template <class F>
void on_threads(index_t count, F f) {
  tbb::task_arena(static_cast<int>(count)).execute(f);
}

}  // namespace

TEST_CASE_TEMPLATE("every way of sorting agrees with std::stable_sort", T, std::uint16_t, std::int64_t, float, double) {
  for (int seed = 0; seed < seed_count(60); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const index_t rows = d.pick({1, 1, 2, 9, 37}),
                  length = 1 + d.below(d.pick({5, 70, 600, 6000}) / (rows > 2 ? 4 : 1));
    const auto x = random_rows<T>(d, rows, length);
    const auto order = d.one_in(2) ? el::ascending : el::descending;
    const index_t k = d.below(1 + length / d.pick({1, 16, 100}));
    oracle::array indices({rows, length}, {}), values = indices, first({rows, k}, {});
    for (index_t row = 0; row < rows; ++row) {
      std::vector<index_t> own(static_cast<std::size_t>(length));
      std::iota(own.begin(), own.end(), 0);
      std::ranges::stable_sort(own, [&](index_t i, index_t j) {
        const T a = x(row, order == el::ascending ? i : j), b = x(row, order == el::ascending ? j : i);
        return a < b || (a == a && b != b);
      });
      for (const index_t i : own) values.values.push_back(static_cast<double>(x(row, i)));
      indices.values.insert(indices.values.end(), own.begin(), own.end());
      first.values.insert(first.values.end(), own.begin(), own.begin() + k);
    }
    on_threads(d.pick({1, 2, 3}), [&] {
      const tuning_scope scope(random_tuning(d));
      CHECK_VALUES(el::sort(x, order), values);
      CHECK_VALUES(el::argsort(x, order), indices);
      CHECK_VALUES(el::topk(x, k, order).indices, first);
    });
  }
}

TEST_CASE_TEMPLATE("rows that are sorted a row to a lane, on each width of register", T, std::int32_t, std::uint64_t) {
  dice d(1);
  for (index_t length = 1; length < 2100; length += 1 + length / 12) {
    CAPTURE(length);
    tensor<T, 2> x(29, length);
    for (T& value : x)
      value = d.one_in(20) ? std::numeric_limits<T>::max() : static_cast<T>(d.below(1 << 20) - 500'000);
    tensor<T, 2> wanted = x;
    for (index_t row = 0; row < x.extent(0); ++row) std::sort(&wanted(row, 0), &wanted(row, 0) + length);
    for (const index_t width : {16, 32, 64}) {
      const tuning_scope scope({.register_bytes = width});
      CHECK(std::ranges::equal(el::eval(el::sort(x)), wanted));
    }
  }
}

TEST_CASE_TEMPLATE("masks of any density", T, std::int16_t, float, double) {
  for (int seed = 0; seed < seed_count(60); ++seed) {
    dice d(seed);
    const tensor<T, 1> x = el::arange<T>(d.below(5000));
    tensor<bool, 1> mask(x.size());
    oracle::numbers wanted;
    const index_t rarity = d.pick({1, 2, 100, 10'000});
    for (index_t i = 0; i < x.size(); ++i) {
      mask(i) = d.one_in(rarity);
      if (mask(i)) wanted.push_back(x(i));
    }
    const tuning_scope scope(random_tuning(d));
    CHECK_VALUES(x[mask], vec(wanted));
    CHECK_VALUES(el::nonzero(mask)[0], vec(wanted));

    const index_t count = std::ssize(wanted);
    tensor<T, 1> dense(count), spaced(2 * count), own = x;
    dense = x[mask];
    spaced(el::range{.step = 2}) = x[mask];
    own(el::range{x.size() - count}) = own[mask];
    CHECK_VALUES(dense, vec(wanted));
    CHECK_VALUES(spaced(el::range{.step = 2}), vec(wanted));
    CHECK_VALUES(own(el::range{x.size() - count}), vec(wanted));
  }
}

TEST_CASE("a selection that is passed on keeps its values") {
  tensor<float, 1> x{1, -2, 3, -4}, y(2), z;
  [&](const auto& picked) {
    y = picked;
    x *= 10;
    z = picked;
  }(x[x > 0]);
  CHECK_VALUES(z, vec({1, 3}));
  [&](const auto& picked) {
    CHECK(picked.shape()[0] == 2);
    x *= -1;
    z = picked;
  }(x[x > 0]);
  CHECK_VALUES(z, vec({10, 30}));

  const auto window = y(el::range{});
  y = x[x > 0];
  CHECK_VALUES(window, vec({20, 40}));
  x = x[x < 0];
  CHECK_VALUES(x, vec({-10, -30}));
}

TEST_CASE("scatters and histograms have the same bits on any number of threads") {
  for (int seed = 0; seed < seed_count(60); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const index_t planes = d.pick({1, 1, 3}), bins = d.pick({1, 7, 900}), width = d.pick({1, 1, 5, 19}),
                  count = d.below(3000);
    const tensor<float, 3> values = el::normal<float>(el::seed{seed}, planes, count, width);
    tensor<int, 1> labels(count);
    oracle::array wanted = oracle::broadcast(0, {planes, bins, width});
    for (index_t i = 0; i < count; ++i) {
      labels(i) = static_cast<int>(d.below(bins));
      for (index_t c = 0; c < planes * width; ++c)
        wanted.values[(c / width * bins + labels(i)) * width + c % width] += values(c / width, i, c % width);
    }
    const auto sizes = random_tuning(d);
    std::vector<oracle::array> sums, weighted;
    for (const index_t threads : {1, 2, 5}) {
      on_threads(threads, [&] {
        const tuning_scope scope(sizes);
        tensor<float, 3> totals(planes, bins, width);
        el::scatter_add<1>(totals, labels - (seed % 2 == 0 ? 0 : bins), values);
        sums.push_back(to_array(totals));
        weighted.push_back(
            to_array(el::histogram(labels, bins, 0, static_cast<double>(bins), values(0, el::range{}, 0))));
        CHECK_VALUES(sums.back(), sums[0]);
        CHECK_VALUES(weighted.back(), weighted[0]);
      });
    }
    CHECK_VALUES(sums[0], wanted, 1e-4);
    CHECK_VALUES(weighted[0], to_array(from_array<float, 3>(wanted)(0, el::range{}, 0)), 1e-4);
  }
}

TEST_CASE("many terms in one bin lose no digits") {
  tensor<float, 1> total(1);
  el::scatter_add(total, tensor<int, 1>(1'000'000), 0.1F);
  CHECK(total(0) == doctest::Approx(1e5).epsilon(1e-6));
  tensor<float, 2> row(1, 8);
  el::scatter_add(row, tensor<int, 1>(1'000'000), 0.1F);
  CHECK(row(0, 7) == doctest::Approx(1e5).epsilon(1e-6));
}
