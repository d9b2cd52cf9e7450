// A formula beside the loop that a user would write for it, which runs on one thread and under TBB.
#pragma once

#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>

#include <etl_like/etl_like.hpp>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace loops {

namespace el = etl_like;
using el::index_t;
using el::range;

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

struct contest {
  index_t elements;  // of the largest operand or intermediate
  std::function<void()> formula, serial_loop, threaded_loop;
  // Runs each from the start, and gives the largest difference from the serial loop's result, over its largest value.
  std::function<double()> difference;
};

struct entry {
  std::string group, name, variant;
  std::function<contest()> make;
};

using entries = std::vector<entry>;

void add_layout_rows(entries& all);
void add_function_rows(entries& all);
void add_reduction_rows(entries& all);
void add_npbench_stencils(entries& all);
void add_npbench_algebra(entries& all);
void add_npbench_programs(entries& all);
void add_floating_sweep(entries& all);
void add_integer_sweep(entries& all);

// Every call gives other values, from `low` up to `high`.
template <class T, std::size_t Rank>
el::tensor<T, Rank> between(double low, double high, const el::shape_t<Rank>& shape) {
  static std::minstd_rand engine;  // NOLINT(cert-msc32-c, cert-msc51-cpp): every run has the same inputs
  std::uniform_real_distribution<double> next(low, high);
  el::tensor<T, Rank> x(el::uninitialized, shape);
  for (T& value : std::span(x.data(), static_cast<std::size_t>(x.size()))) {
    if constexpr (requires { value.imag(); }) {
      value = T(std::complex<double>{next(engine), next(engine)});
    } else {
      value = static_cast<T>(next(engine));
    }
  }
  return x;
}

template <class T, std::integral... Extents>
el::tensor<T, sizeof...(Extents)> between(double low, double high, Extents... extents) {
  return between<T, sizeof...(Extents)>(low, high, {index_t{extents}...});
}

template <class T>
double difference_of(const T* ours, const T* theirs, index_t count) {
  double apart = 0, size = 0;
  for (index_t i = 0; i < count; ++i) {
    const auto own = std::complex<double>(ours[i]), other = std::complex<double>(theirs[i]);
    const double gap = std::norm(own - other);
    if (gap > apart || std::isnan(gap)) apart = gap;
    size = std::max(size, std::norm(other));
  }
  return apart == 0 ? 0 : std::sqrt(apart / size);
}

// `formula(result, inputs...)` takes tensors, and `loop(way, result, inputs...)` pointers to their elements. The result
// starts as a copy of `start`. All three work on the same memory.
template <class Result, class... Inputs>
contest race(index_t elements, auto formula, auto loop, Result start, Inputs... inputs) {
  struct data {
    Result start, result;
    std::tuple<Inputs...> inputs;
  };
  const auto shared = std::make_shared<data>(data{start, start, {std::move(inputs)...}});
  const auto in = [&](auto way) {
    return [=] { std::apply([&](auto&... x) { loop(way, shared->result.data(), x.data()...); }, shared->inputs); };
  };
  contest all{elements,
              [=] { std::apply([&](auto&... x) { formula(shared->result, x...); }, shared->inputs); },
              in(serial{}),
              in(threaded{}),
              {}};
  all.difference = [shared, all] {
    const index_t count = shared->start.size();
    const auto result_of = [&](const std::function<void()>& run) {
      std::copy_n(shared->start.data(), count, shared->result.data());
      run();
      return shared->result;
    };
    const Result expected = result_of(all.serial_loop);
    const double ours = difference_of(result_of(all.formula).data(), expected.data(), count);
    return ours + difference_of(result_of(all.threaded_loop).data(), expected.data(), count);
  };
  return all;
}

}  // namespace loops
