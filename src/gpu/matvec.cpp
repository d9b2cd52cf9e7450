// Spreads a product of a few vectors over the chip.
#include "etl_like/gpu/matvec_grid.hpp"

#include "schedule.hpp"

namespace etl_like::detail::device {

matvec_grid spread_matvec(index_t batch, index_t slots, index_t packs, index_t adjacent) {
  const properties chip = current_properties();
  index_t stride = std::min<index_t>(ceil_power(adjacent), chip.lanes);
  index_t group = std::min(ceil_power(ceil_div(packs, tuning::thin_packs)), chip.lanes / stride);
  const auto blocks = [&] { return ceil_div(slots, tuning::threads / group); };
  while (batch * blocks() < tuning::thin_blocks * chip.processors && group < std::min<index_t>(packs, tuning::threads))
    group *= 2;
  stride = std::min(stride, tuning::threads / group);
  return {slots,
          packs,
          log2_of(group),
          log2_of(stride),
          static_cast<unsigned>(batch * blocks() <= tuning::max_blocks ? blocks() : 0),
          batch * blocks() < chip.processors && packs / group > tuning::starved_packs};
}

bool starts_packs(const product& p, const matrix_batch<const void>& operand, index_t element_bytes, index_t lines,
                  index_t between) {
  const auto is_whole = [&](index_t elements) { return elements * element_bytes % tuning::pack_bytes == 0; };
  return as_address(operand.data) % tuning::pack_bytes == 0 && (lines == 1 || is_whole(between)) &&
         std::all_of(operand.batch, operand.batch + p.batch_rank, is_whole);
}

}  // namespace etl_like::detail::device
