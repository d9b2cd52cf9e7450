// The sweep's integer types.
#include "sweep.hpp"

namespace loops {

void add_integer_sweep(entries& all) {
  sweep_of<std::int64_t>{500, 500}.add(all, "type", "int64");
  sweep_of<std::int32_t>{500, 500}.add(all, "type", "int32");
  sweep_of<std::uint8_t>{500, 500}.add(all, "type", "uint8");
}

}  // namespace loops
