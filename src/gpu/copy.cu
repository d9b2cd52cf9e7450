// The kernel for strided copies, which every formula shares.
#include "etl_like/gpu/formula_kernels.hpp"
#include "schedule.hpp"

namespace etl_like::detail::device {

// Kind k moves elements of 2^k bytes. The complex types ask for no more alignment than any element of their size.
const formula_kernels* copy_kernel() {
  return kernels_for(
      stage_list<map_stage<read<std::uint8_t>>, map_stage<read<std::uint16_t>>, map_stage<read<std::uint32_t>>,
                 map_stage<read<std::complex<float>>>, map_stage<read<std::complex<double>>>>{});
}

}  // namespace etl_like::detail::device
