// The sweep's sizes, row lengths and layouts, and its floating types.
#include "sweep.hpp"

namespace bench {
namespace {

[[maybe_unused]] const bool added = [] {
  for (const index_t side : {2, 10, 32, 100, 316, 1000, 3163})
    sweep_of<float>{side, side}.add("side of a square", std::to_string(side));
  for (const index_t length : {2, 3, 4, 7, 12, 16, 33, 100, 10'000, 500'000})
    sweep_of<float>{1'000'000 / length, length}.add("length of a row", std::to_string(length));
  sweep_of<float, layout::transposed>{500, 500}.add("layout", "transposed");
  sweep_of<float, layout::stepped>{500, 500}.add("layout", "step 2");
  sweep_of<float, layout::reversed>{500, 500}.add("layout", "reversed");
  sweep_of<double>{500, 500}.add("type", "double");
  return true;
}();

}  // namespace
}  // namespace bench
