// Contenders that are checked against each other, and random inputs for them.
#pragma once

#include <etl_like/etl_like.hpp>
#include <random>

#include "engine/contest.hpp"

namespace el = etl_like;

namespace bench {

using el::index_t;
using el::range;

// All of a result, in row-major order. A complex element counts as two.
using answer = std::vector<double>;

struct entrant {
  std::string name;
  stopwatch time;
  std::function<answer()> run_once;
};

// The first peer is the judge. `tolerance` is a share of its answer's largest value.
contest compared(const std::vector<entrant>& entrants, double tolerance = 1e-4);

// For entrants that work on one set of arrays: gives each its `run_once`, and keeps the arrays fit to be timed.
void share_memory(std::vector<entrant>& entrants, const std::function<void()>& restore,
                  const std::function<answer()>& read);

template <class T>
answer answer_of(const T* elements, index_t count) {
  if constexpr (requires { elements->imag(); }) {
    return answer_of(reinterpret_cast<const typename T::value_type*>(elements), 2 * count);
  } else {
    return answer(elements, elements + count);
  }
}

// `run()` returns a dense tensor or view.
entrant giving(const std::string& name, auto run) {
  const auto own = std::make_shared<decltype(run)>(std::move(run));
  return {name, timed([own] { (*own)(); }), [own] {
            const auto& result = (*own)();
            return answer_of(result.data(), result.size());
          }};
}

// Every call gives other values, from `low` up to `high`.
template <class T, std::integral... Extents>
el::tensor<T, sizeof...(Extents)> between(double low, double high, Extents... sizes) {
  static std::minstd_rand engine;  // NOLINT(cert-msc32-c, cert-msc51-cpp): runs of the same rows have the same inputs
  std::uniform_real_distribution<double> next(low, high);
  el::tensor<T, sizeof...(Extents)> x(el::uninitialized, {index_t{sizes}...});
  for (T& value : std::span(x.data(), static_cast<std::size_t>(x.size()))) {
    if constexpr (requires { value.imag(); }) {
      value = T(std::complex<double>{next(engine), next(engine)});
    } else {
      value = static_cast<T>(next(engine));
    }
  }
  return x;
}

}  // namespace bench
