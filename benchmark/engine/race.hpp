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
// takes `serial` or `threaded` before them is timed both ways. All work on the same memory, and for the check the
// result starts as a copy of `start`.
template <class Result, class... Inputs>
contest race(auto formula, auto loop, Result start, Inputs... inputs) {
  struct data {
    Result start, result;
    std::tuple<Inputs...> first_inputs, inputs;
  };
  const auto shared = std::make_shared<data>(data{start, start, {inputs...}, {inputs...}});
  const auto entered = [&](const std::string& name, auto call) -> entrant {
    const auto run = [=] { std::apply([&](auto&... x) { call(shared->result, x...); }, shared->inputs); };
    return {name, timed(run), [=] {
              shared->result = shared->start, shared->inputs = shared->first_inputs;
              run();
              return answer_of(shared->result.data(), shared->result.size());
            }};
  };
  const auto on_pointers = [&](auto... way) { return [=](auto&... x) { loop(way..., x.data()...); }; };
  constexpr double tolerance = 2e-3;  // a loop adds in plain float
  if constexpr (std::invocable<decltype(loop), serial, decltype(start.data()), decltype(inputs.data())...>) {
    return compared({entered(ours, formula), entered("serial loop", on_pointers(serial{})),
                     entered("TBB loop", on_pointers(threaded{}))},
                    tolerance);
  } else {
    return compared({entered(ours, formula), entered("loop", on_pointers())}, tolerance);
  }
}

}  // namespace bench
