// Carries arrays to and from the space under test, and checks a layer there in float and double.
#pragma once

#include <algorithm>
#include <tuple>

#include "etl_like/grad.hpp"
#include "nn/arrays.hpp"
#include "support/backend.hpp"

namespace nn = el::nn;

namespace nn_test {

using el::index_t;
using suite::tensor;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <class T>
inline constexpr double tolerance = sizeof(T) == 4 ? 1e-5 : 1e-11;

template <class T, int Rank>
tensor<T, Rank> to_tensor(const array& source) {
  el::shape_t<Rank> shape{};
  if constexpr (Rank > 0) std::copy_n(source.shape.begin(), Rank, shape.begin());
  el::tensor<T, Rank> values(shape);
  std::transform(source.values.begin(), source.values.end(), values.data(), [](double x) { return static_cast<T>(x); });
  return suite::upload(values);
}

template <class T, class... Extents>
auto patterned(int salt, Extents... shape) {
  return to_tensor<T, sizeof...(Extents)>(pattern({shape...}, salt));
}

template <class E>
array to_array(const E& e) {
  const auto values = suite::fetch(el::detail::untracked(e));
  return {{values.shape().begin(), values.shape().end()}, {values.begin(), values.end()}};
}

inline arrays to_arrays(const arrays& ready) { return ready; }

template <class E>
arrays to_arrays(const E& e) {
  return {to_array(e)};
}

// Through one tie, as users take several gradients.
template <class... Es>
arrays to_arrays(const std::tuple<Es...>& sources) {
  return [&](auto... outputs) {
    el::tie(outputs...) = sources;
    return arrays{to_array(outputs)...};
  }(tensor<el::value_t<Es>, Es::rank>()...);
}

template <class E>
void check_values(const E& e, const std::vector<double>& expected, double within = 0) {
  const array actual = to_array(e);
  REQUIRE(actual.values.size() == expected.size());
  check_close(actual, {actual.shape, expected}, within);
}

template <class T, int... Ranks, class Forward, class Backward, std::size_t... I>
layer erased(const Forward& forward, const Backward& backward, std::index_sequence<I...>) {
  using result = decltype(forward(tensor<T, Ranks>()...));
  static_assert(std::same_as<el::value_t<result>, T>);
  return {[=](const arrays& in) { return to_array(forward(to_tensor<T, Ranks>(in[I])...)); },
          [=](const array& dy, const arrays& in) {
            return to_arrays(backward(to_tensor<T, el::rank_of<result>>(dy), to_tensor<T, Ranks>(in[I])...));
          }};
}

// A backward pass that `vjp` derives.
template <class Forward>
auto derived(const Forward& forward) {
  return [=](const auto& dy, const auto&... inputs) { return el::vjp(forward, dy, inputs...); };
}

// One that variables record.
template <class Forward>
auto recorded(const Forward& forward) {
  const auto run = [=](const auto& dy, const auto&... leaves) {
    el::variable(forward(leaves...)).backward(dy);
    return arrays{to_array(leaves.grad())...};
  };
  return [=](const auto& dy, const auto&... inputs) { return run(dy, el::variable(inputs)...); };
}

// Takes forward(inputs...) and backward(dy, inputs...), which gives each input's gradient. The derived pass must give
// them too.
template <int... Ranks, class Forward, class Backward>
void check_layer(const std::string& name, const std::vector<extents>& shapes, Forward forward, Backward backward) {
  INFO(name);
  constexpr std::make_index_sequence<sizeof...(Ranks)> inputs;
  const layer precise = erased<double, Ranks...>(forward, backward, inputs);
  check_against_pytorch(name, precise, shapes, tolerance<double>);
  check_against_pytorch(name, erased<double, Ranks...>(forward, recorded(forward), inputs), shapes, tolerance<double>);
#if !defined(ETL_LIKE_TEST_RUNNER)  // where each kernel costs the compiler most
  check_against_pytorch(name, erased<float, Ranks...>(forward, backward, inputs), shapes, tolerance<float>);
#endif
  check_by_differences(precise, shapes);
}

}  // namespace nn_test

// A function template as an object.
#define FUNCTION(...) [](const auto&... operands) { return __VA_ARGS__(operands...); }
