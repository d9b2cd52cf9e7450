// Calls each kernel once, on the calling thread.
#include "flat.hpp"

#include "graph.hpp"

namespace etl_like::detail::cpu {
namespace {

constexpr int most_stages = 8;
constexpr int most_operands = 16;

struct alignas(64) slot {
  std::byte bytes[64];
};

constexpr index_t uneven = -1;

// The stride of the one row that `a` makes of the stage: its element's size, or 0 if it does not move.
index_t row_step(const stage& s, const access& a) {
  bool dense = true, still = true;
  index_t expected = a.bytes;
  for (int axis = 0; axis < s.rank; ++axis) {
    dense &= s.extents[axis] == 1 || a.strides[axis] == expected;
    still &= a.strides[axis] == 0;
    expected *= s.extents[axis];
  }
  return still ? 0 : dense ? a.bytes : uneven;
}

bool is_safe_to_write(const stage& output, const access& operand, index_t step) {
  const access& to = output.destination;
  if (operand.producer != access::memory || (operand.origin == to.origin && step == to.bytes)) return true;
  return operand.origin + (output.elements - 1) * step + operand.bytes <= to.origin ||
         to.origin + output.elements * to.bytes <= operand.origin;
}

}  // namespace

bool is_flat(const program& p, const tuning& sizes) {
  if (p.size() > most_stages) return false;
  for (int i = 0; i < p.size(); ++i) {
    const stage& s = p[i];
    if (!s.live) continue;
    if (s.elements == 0 || s.elements > sizes.flat_elements || s.operand_count > most_operands) return false;
    if (s.is_output ? i + 1 < p.size() || row_step(s, s.destination) == uneven : s.results != 1) return false;
    if (kernels_of(s).state_bytes > static_cast<int>(sizeof(slot))) return false;
    for (const access& operand : p.operands(s)) {
      const index_t step = row_step(s, operand);
      if (step == uneven || (s.is_output && !is_safe_to_write(s, operand, step))) return false;
    }
  }
  return true;
}

void run_flat(const program& p) {
  slot results[most_stages], state;
  block_operand operands[most_operands];
  for (int i = 0; i < p.size(); ++i) {
    const stage& s = p[i];
    if (!s.live) continue;
    block_operand* next = operands;
    for (const access& operand : p.operands(s)) {
      *next++ = {operand.producer >= 0 ? as_address(&results[operand.producer]) : operand.origin, 0,
                 row_step(s, operand)};
    }
    const kernel_table& kernels = kernels_of(s);
    const void* payload = p.payload(s);
    if (s.type->reduces) {
      kernels.start(payload, &state, 1);
      kernels.reduce_rows({payload, operands, {as_address(&state), 0, 0}, 1, s.elements, false, 0});
      kernels.finish(payload, &state, 1, s.elements, &results[i]);
    } else {
      const index_t to = s.is_output ? s.destination.origin : as_address(&results[i]);
      kernels.map({payload, operands, {to, 0, s.type->result_bytes}, 1, s.elements, false, 0});
    }
  }
}

}  // namespace etl_like::detail::cpu
