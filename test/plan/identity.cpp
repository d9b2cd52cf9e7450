// Binding grows with the distinct nodes of a formula, and not with the paths through it.
#include <atomic>
#include <chrono>

#include "support/checks.hpp"

using namespace suite;

el::formula<float, 1> halve_and_add_one(const el::formula<float, 1>& h);  // in identity_elsewhere.cpp

namespace {

template <int Depth, class E>
auto doubled(const E& e) {
  if constexpr (Depth == 0) {
    return e;
  } else {
    return doubled<Depth - 1>(el::maximum(e, e) + el::min(e));
  }
}

// To build, run and destroy.
double seconds_for_chain(int depth) {
  const tensor<float, 1> x{0, 4};
  double best = HUGE_VAL;
  for (int round = 0; round < 3; ++round) {
    const auto start = std::chrono::steady_clock::now();
    {
      el::formula<float, 1> h = x;
      for (int level = 0; level < depth; ++level) h = halve_and_add_one(h) + el::sum(x * level) * 0;
      CHECK_VALUES(h, vec({2, 2}));
    }
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

}  // namespace

TEST_CASE("a formula with three times the paths at each level is small, and runs") {
  // The type's name triples too, and Clang and debug information both spell it out.
  constexpr int depth = 6;
  const tensor<double, 1> x{1, 5};
  const auto e = doubled<depth>(x);
  CHECK(sizeof e < 1024);
  CHECK_VALUES(e, vec({1 << depth, (1 << depth) + 4}));
}

TEST_CASE("a chain of formulas from another file takes linear time, and no more stack when it is deep") {
  // Quadratic time would give 900.
  CHECK(seconds_for_chain(15'000) / seconds_for_chain(500) < 200);
}

TEST_CASE("building and explaining compute nothing, and a function runs once for each element") {
  std::atomic<int> called{0};
  const tensor<float, 1> x{1, 2, 3};
  const auto counted = el::map([&called](float v) { return ++called, v * 0.1F; }, x);
  const auto e = el::concatenate(el::cumsum<0>(counted), counted - el::mean(counted));
  CHECK(el::explain(e).passes > 1);
  CHECK(called == 0);
  CHECK_VALUES(e, vec({0.1, 0.3, 0.6, -0.1, 0, 0.1}), 1e-6);
  CHECK(called == 3);
}
