// Sequences, long lists and parts of data sets cost time and memory in step with what is read.
#include <ctime>

#include "grad/support.hpp"
#include "support/skip.hpp"

#if defined(__GLIBC__)
#include <malloc.h>
#endif

namespace nn_test {
namespace {

// Ten times the size would take 100 times as long if the cost were a square.
void check_linear(index_t few, const auto& work, double most = 35) {
  const auto seconds_for = [&](index_t size) {
    double best = infinity;
    for (int turn = 0; turn < 3; ++turn) {
      const std::clock_t start = std::clock();
      work(size);
      best = std::min(best, static_cast<double>(std::clock() - start));
    }
    return best;
  };
  const double small = seconds_for(few), ratio = seconds_for(10 * few) / small;
  CAPTURE(ratio);
  CHECK(ratio < most);
}

TEST_CASE("loops over the rows of a variable") {
  check_linear(100, [](index_t length) {
    const variable<2, float> x = el::zeros<float>(length, 2048);
    variable<2, float> u = x;
    variable<1, float> h = x[0];
    for (const auto& row : el::unstack(x)) h = el::tanh(h + row);
    for (index_t t = 1; t < length; ++t) u[t] = el::tanh(u[t - 1] * h + x[t]);
    el::sum(u).backward();
    CHECK(x.grad()(1, 0) == 1);
  });
}

TEST_CASE("a solver's loop that names a row, and writes two arrays") {
  check_linear(100, [](index_t length) {
    const variable<0, float> k(1.F);
    variable<2, float> u = el::ones<float>(length, 2048), v = el::zeros<float>(length, 2048);
    for (index_t t = 1; t < length; ++t) {
      const auto last = u[t - 1];
      u[t] = last * k + 1;
      u(t, 0) = 0;
      v[t] = last * k;
    }
    CHECK(el::all(u(el::range{}, 7) == el::arange(length) + 1 && v(el::range{}, 7) == el::arange(length)).item());
    CHECK(el::sum(u(el::range{}, 0)).item() == 1);
    v(-1, 7).backward();
    CHECK(k.grad().item() == static_cast<float>(length * (length - 1)) / 2);
  });
}

TEST_CASE("joins of many variables, and of many parts of one") {
  check_linear(300, [](index_t count) {
    std::vector<variable<1, float>> parts;
    for (index_t i = 0; i < count; ++i) parts.emplace_back(el::ones<float>(8));
    const variable<2, float> all = el::stack(parts);
    el::sum(el::square(el::stack(el::unstack(all)))).backward();
    CHECK(parts.back().grad()(7) == 2);
  });
}

#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__)
double megabytes_kept_by(const auto& make) {
  const auto in_use = [] {
    el::release_cached_memory();
    const auto all = mallinfo2();
    return static_cast<double>(all.uordblks + all.hblkhd) / 1e6;
  };
  const double before = in_use();
  [[maybe_unused]] const auto kept = make();
  return in_use() - before;
}

TEST_CASE("the tape keeps only what was read" * doctest::test_suite("memory")) {
  const el::tensor<float, 2> images(4000, 500);
  const el::tensor<float, 1> signal(20'000);
  const variable<1, float> w = el::ones<float>(500);
  CHECK(megabytes_kept_by([&] { return el::eval(el::sum(el::slice<0>(images / 255.F, 64, 96) * w)); }) < 1);
  CHECK(megabytes_kept_by([&] { return el::eval(el::sum(el::sliding_window<0>(signal, 500) * w)); }) < 1);
  CHECK(megabytes_kept_by([&] { return el::eval(el::sum(el::pad(w(el::range{0, 3}), 0, 1'000'000, el::wrap))); }) < 1);
  const auto train = [&] {
    for (int round = 0; round < 3; ++round) el::sum(images * w * w).backward();
    return 0;
  };
  CHECK(megabytes_kept_by(train) < 1);  // though the statement is kept
  // The measure itself works.
  CHECK(megabytes_kept_by([&] { return el::eval(el::sum(images * w)); }) > 7);
}
#else
TEST_CASE("the tape keeps only what was read" * doctest::test_suite("memory")) {
  suite::skip("it needs glibc's own allocator");
}
#endif

}  // namespace
}  // namespace nn_test
