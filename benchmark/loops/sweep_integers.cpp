// The sweep's integer types.
#include "sweep.hpp"

namespace bench {
namespace {

[[maybe_unused]] const bool added = [] {
  sweep_of<std::int64_t>{500, 500}.add("type", "int64");
  sweep_of<std::int32_t>{500, 500}.add("type", "int32");
  sweep_of<std::uint8_t>{500, 500}.add("type", "uint8");
  return true;
}();

}  // namespace
}  // namespace bench
