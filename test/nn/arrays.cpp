// The checks that need no tensors.
#include "nn/arrays.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <map>
#include <numeric>
#include <sstream>

#include "support/closeness.hpp"

namespace nn_test {
namespace {

array zeros(const extents& shape) {
  return {shape, std::vector<double>(std::accumulate(shape.begin(), shape.end(), 1L, std::multiplies<>()))};
}

std::map<std::string, array> parse_fixtures() {
  std::stringstream words;
  for (const auto* line = fixture_lines; *line != nullptr; ++line) words << *line << ' ';
  std::map<std::string, array> all;
  std::size_t rank = 0;
  for (std::string name; words >> name >> rank;) {
    extents shape(rank);
    for (auto& extent : shape) words >> extent;
    for (double& value : (all[name] = zeros(shape)).values) words >> value;
  }
  return all;
}

arrays inputs_of(const std::vector<extents>& shapes) {
  arrays inputs;
  for (const extents& shape : shapes) inputs.push_back(pattern(shape, static_cast<int>(inputs.size())));
  return inputs;
}

// A loss is differentiated itself.
array gradient_for(const array& result) { return result.shape.empty() ? array{{}, {1}} : pattern(result.shape, 9); }

}  // namespace

const array& fixture(const std::string& name) {
  static const auto all = parse_fixtures();
  return all.at(name);
}

array pattern(const extents& shape, int salt) {
  array result = zeros(shape);
  double index = 0;
  for (double& value : result.values) {
    ++index;
    value = 2 * std::sin(0.37 * index * index + salt);
  }
  return result;
}

void check_close(const array& actual, const array& expected, double tolerance) {
  REQUIRE(actual.shape == expected.shape);
  REQUIRE(actual.values.size() == expected.values.size());
  const oracle::closeness close(expected.values, tolerance);
  for (std::size_t i = 0; i < actual.values.size(); ++i) {
    const double got = actual.values[i], wanted = expected.values[i];
    if (close.accepts(got, wanted)) continue;
    FAIL_CHECK("element " << i << " is " << got << ", not " << wanted << ": off by " << got - wanted);
    return;
  }
}

void check_against_pytorch(const std::string& name, const layer& tested, const std::vector<extents>& shapes,
                           double tolerance) {
  INFO(name << " against PyTorch, within " << tolerance);
  const arrays inputs = inputs_of(shapes);
  const array result = tested.forward(inputs);
  check_close(result, fixture(name), tolerance);
  const arrays gradients = tested.backward(gradient_for(result), inputs);
  REQUIRE(gradients.size() == inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    INFO("the gradient of input " << i);
    check_close(gradients[i], fixture(name + "." + std::to_string(i)), tolerance);
  }
}

void check_by_differences(const layer& tested, const std::vector<extents>& shapes) {
  constexpr double step = 1e-6;
  arrays inputs = inputs_of(shapes);
  const array dy = gradient_for(tested.forward(inputs));
  const arrays gradients = tested.backward(dy, inputs);
  const auto loss_with = [&](double& input, double change) {
    const double before = input;
    input += change;
    const array result = tested.forward(inputs);
    input = before;
    return std::inner_product(dy.values.begin(), dy.values.end(), result.values.begin(), 0.0);
  };
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    INFO("the differences of input " << i);
    array slopes{inputs[i].shape, {}};
    for (double& x : inputs[i].values) slopes.values.push_back((loss_with(x, step) - loss_with(x, -step)) / (2 * step));
    check_close(gradients.at(i), slopes, 1e-7);
  }
}

}  // namespace nn_test
