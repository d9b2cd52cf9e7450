// A formula beside the loop that a user would write for it.
#pragma once

#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>

#include "engine/answers.hpp"

namespace bench {

struct serial {
  static void each(index_t begin, index_t end, auto body) {
    for (index_t i = begin; i < end; ++i) body(i);
  }
  // `add(total, i)` takes item i into a total, and `merge(total, other)` another total.
  static auto fold(index_t count, auto total, auto add, auto /*merge*/) {
    for (index_t i = 0; i < count; ++i) add(total, i);
    return total;
  }
};

struct threaded {
  using stretch = tbb::blocked_range<index_t>;

  static void each(index_t begin, index_t end, auto body) {
    tbb::parallel_for(stretch(begin, end), [&](const stretch& own) { serial::each(own.begin(), own.end(), body); });
  }
  template <class Total>
  static Total fold(index_t count, Total none, auto add, auto merge) {
    const auto over = [&](const stretch& own, Total total) {
      for (index_t i = own.begin(); i < own.end(); ++i) add(total, i);
      return total;
    };
    const auto joined = [&](Total total, const Total& other) {
      merge(total, other);
      return total;
    };
    return tbb::parallel_reduce(stretch(0, count), none, over, joined);
  }
};

inline constexpr auto add_to = [](auto& total, const auto& other) { total += other; };
inline constexpr auto add_each = [](auto& totals, const auto& others) {
  for (std::size_t i = 0; i < totals.size(); ++i) totals[i] += others[i];
};

// `formula(result, inputs...)` takes tensors, and `loop(result, inputs...)` pointers to their elements. A loop that
// takes `serial` or `threaded` before them is timed both ways. All work on the same memory, where the result starts as
// a copy of `start`. `tolerance` is as for `compared`.
template <class Result, class... Inputs>
contest race_within(double tolerance, auto formula, auto loop, Result start, Inputs... inputs) {
  struct data {
    Result start, result;
    std::tuple<Inputs...> first_inputs, inputs;
  };
  const auto shared = std::make_shared<data>(data{start, start, {inputs...}, {inputs...}});
  const auto time = [&](auto call) {
    return timed([=] { std::apply([&](auto&... x) { call(shared->result, x...); }, shared->inputs); });
  };
  const auto time_loop = [&](auto... way) { return time([=](auto&... x) { loop(way..., x.data()...); }); };
  std::vector<entrant> all{{ours, time(formula), {}}};
  if constexpr (std::invocable<decltype(loop), serial, decltype(start.data()), decltype(inputs.data())...>) {
    all.insert(all.end(), {{"serial loop", time_loop(serial{}), {}}, {"TBB loop", time_loop(threaded{}), {}}});
  } else {
    all.push_back({"loop", time_loop(), {}});
  }
  share_memory(
      all, [=] { shared->result = shared->start, shared->inputs = shared->first_inputs; },
      [=] { return answer_of(shared->result.data(), shared->result.size()); });
  return compared(all, tolerance);
}

// Integers must be equal. A loop adds in plain `float`, which allows it little accuracy.
template <class Result, class... Inputs>
contest race(auto formula, auto loop, Result start, Inputs... inputs) {
  using T = el::value_t<Result>;
  const double tolerance = std::integral<T> ? 0 : std::same_as<T, double> || sizeof(T) == 16 ? 1e-9 : 2e-3;
  return race_within(tolerance, formula, loop, std::move(start), std::move(inputs)...);
}

}  // namespace bench
