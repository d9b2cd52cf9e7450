// Arrays of any rank, and the checks on them. These are compiled once, so a test pays only for its formulas.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace nn_test {

using extents = std::vector<std::int64_t>;

struct array {
  extents shape;
  std::vector<double> values;
};
using arrays = std::vector<array>;

// Words: a name, a rank, the extents and the values, for one array after another. It ends with null.
extern const char* const fixture_lines[];

const array& fixture(const std::string& name);

// Values in [-2, 2] with no order to them.
array pattern(const extents& shape, int salt);

// The tolerance is that of oracle::closeness.
void check_close(const array& actual, const array& expected, double tolerance);

struct layer {
  std::function<array(const arrays& inputs)> forward;
  std::function<arrays(const array& dy, const arrays& inputs)> backward;
};

// Compares the result and every gradient with the fixtures of this name.
void check_against_pytorch(const std::string& name, const layer& tested, const std::vector<extents>& shapes,
                           double tolerance);

// Compares every element of every gradient with a central difference of the forward pass.
void check_by_differences(const layer& tested, const std::vector<extents>& shapes);

}  // namespace nn_test
