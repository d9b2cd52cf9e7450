// Threads: the same bits on any number, the caller's arena, exceptions, and callers that run at once.
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "support/checks.hpp"
#include "support/skip.hpp"

using namespace suite;

namespace {

template <class F>
void on_threads(int count, const F& work) {
  const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 8);
  tbb::task_arena(count).execute(work);
}

// Passes each element through a function that is chosen at run time, so that all the tests share one kernel.
tensor<float, 1> through(const std::function<float(float)>& f, const tensor<float, 1>& x) { return el::map(f, x); }

}  // namespace

TEST_CASE("the same bits on 1, 2, 3 and 7 threads") {
  const tensor<float, 1> values = el::normal<float>(el::seed{1}, 1 << 22);
  const auto results = [&] {
    oracle::numbers all{el::sum(values).item()};
    for (const index_t length : {4, 1024, 1 << 20}) {
      const el::view<const float, 2> x = el::reshape(values, -1, length);
      for (const el::view<const float, 2>& v : {x, el::transpose(x)}) {
        const tensor<float, 2> y = (v - el::mean<1>(v, el::keepdims)) / el::stddev<1>(v, el::keepdims);
        // A sum of the encodings, in which no difference rounds away.
        std::uint32_t digest = 0;
        for (const float value : y) digest = digest * 31 + el::detail::bit_cast<std::uint32_t>(value);
        all.push_back(digest);
      }
    }
    return all;
  };
  oracle::numbers first;
  on_threads(1, [&] { first = results(); });
  for (const int threads : {2, 3, 7}) on_threads(threads, [&] { CHECK_VALUES(vec(results()), vec(first)); });
}

TEST_CASE("work runs in the caller's arena, and small work on the calling thread") {
  const auto caller = std::this_thread::get_id();
  std::atomic<bool> helped{false}, left_arena{false};
  int size = 1;
  const auto watch = [&](float v) {
    if (std::this_thread::get_id() != caller) helped = true;
    if (tbb::this_task_arena::max_concurrency() != size) left_arena = true;
    return v;
  };
  const tensor<float, 1> large(1 << 20);
  on_threads(size, [&] { through(watch, large); });
  size = 3;
  on_threads(size, [&] { through(watch, tensor<float, 1>(1000)); });
  CHECK_FALSE(helped);

  // The caller waits inside its first task, so a busy machine cannot finish the work before a helper wakes.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  on_threads(size, [&] {
    through(
        [&](float v) {
          watch(v);
          while (!helped && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
          return v;
        },
        large);
  });
  CHECK(helped);
  CHECK_FALSE(left_arena);
}

TEST_CASE("a user's exception reaches the caller from any thread, and the next call works") {
  struct own_error {
    int code;
  };
  const auto refuse_ones = [](float v) { return v == 1 ? throw own_error{42} : v + 2; };
  on_threads(3, [&] {
    for (const index_t at : {0, 600'000, (1 << 20) - 1}) {
      tensor<float, 1> x(1 << 20);
      x(at) = 1;
      CHECK_THROWS_AS(through(refuse_ones, x), own_error);
      x(at) = 0;
      CHECK(el::sum(through(refuse_ones, x)).item() == 2 << 20);
    }
  });
}

TEST_CASE("a user's function may itself evaluate expressions") {
  const tensor<float, 1> ones = through([](float) { return 1.F; }, tensor<float, 1>(1 << 18));
  tensor<float, 1> x(1 << 18);
  for (index_t i = 0; i < x.size(); i += 1 << 13) x(i) = 1;
  on_threads(3, [&] {
    CHECK(el::sum(through([&](float v) { return v == 0 ? 0 : el::sum(ones).item(); }, x)).item() == 32 << 18);
  });
}

TEST_CASE("threads evaluate one expression at once") {
  // Rows that still differ once they are standardised, so that one cannot stand in for another.
  const auto x = from_array<float, 2>(apply([](double i) { return std::sin(i * i); }, counting({500, 300})));
  const el::view<const float, 2> v = x;
  const auto shared = (v - el::mean<1>(v, el::keepdims)) / el::stddev<1>(v, el::keepdims);
  const tensor<float, 2> wanted = shared;
  std::atomic<int> right{0};
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      for (int turn = 0; turn < 10; ++turn) {
        const tensor<float, 2> got = shared;
        right += std::equal(got.begin(), got.end(), wanted.begin());
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(right == 40);
}

#if defined(__OPTIMIZE__)
constexpr bool unoptimised = false;
#else
constexpr bool unoptimised = true;
#endif

TEST_CASE("past 2^32 elements" * doctest::test_suite("large")) {
  if (unoptimised && !doctest::getContextOptions()->no_skip) return skip("it takes minutes unoptimised; see --no-skip");
  const tensor<std::uint8_t, 1> one{1};
  CHECK(el::sum(el::broadcast_to(one, (1LL << 32) + 3)).item() == 4294967299U);
  CHECK(el::argmax(el::broadcast_to(tensor<std::uint8_t, 2>{{1}, {2}}, 2, (1LL << 32) + 3)).item() == 4294967299);
}
