// Picks the scans for this processor.
#include "etl_like/cpu/scan.hpp"
#include "etl_like/cpu/tuning.hpp"

#include "../machine/processor.hpp"
#include "etl_like/cpu/kernel_table.hpp"

namespace etl_like::detail::cpu {

void scan(const scan_job& job) {
  with_widest<compiled_scans>(current_tuning().register_bytes, [&](auto kernels) { kernels.run(job); });
}

}  // namespace etl_like::detail::cpu
