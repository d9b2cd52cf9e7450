// Brings the lines of a tile to one plan, a few at a time, so that a line's bits depend on neither its place nor its
// layout.
#include <algorithm>
#include <bit>
#include <cstring>

#include "../machine/copy.hpp"
#include "../product/multiplier.hpp"
#include "plans.hpp"

namespace etl_like::detail::cpu {
namespace {

// Lines that are copied together fill cache lines across, and stay in the second cache.
constexpr index_t most_lines_together = 16, staged_bytes = 128 << 10;

template <class Real>
void transform_lines(const line_transform& t, const line_plan<Real>& plan, const block_operand& to,
                     const block_operand& from, index_t lines, multiplier& engine) {
  constexpr index_t real = sizeof(Real);
  const bool is_to_real = t.kind == transform_kind::to_real, is_from_real = t.kind == transform_kind::from_real;
  const index_t in_size = is_from_real ? real : 2 * real, out_size = is_to_real ? real : 2 * real;
  const index_t half = t.length / 2 + 1, read = is_to_real ? half : t.length, written = is_from_real ? half : t.length;
  const index_t given = std::min(t.given, read);
  const index_t pitch = (ceil_divide(std::max(read * in_size, written * out_size), cache_line) | 1) * cache_line;
  const index_t together = std::clamp<index_t>(staged_bytes / pitch, 1, std::min(most_lines_together, lines));
  const block_operand staged_in{engine.scratch(2 * together * pitch), pitch, in_size};
  const block_operand staged_out{staged_in.at + together * pitch, pitch, out_size};
  const auto lies_well = [&](const block_operand& own, index_t size) {
    return own.column_step == size && plan.is_aligned(own.at) && (lines == 1 || plan.is_aligned(own.at + own.row_step));
  };
  const bool reads_in_place = !is_to_real && lies_well(from, in_size), writes_in_place = lies_well(to, out_size);
  for (index_t first = 0; first < lines; first += together) {
    const index_t count = std::min(together, lines - first);
    const block_operand in = reads_in_place ? from.from(first, 0) : staged_in;
    const block_operand out = writes_in_place ? to.from(first, 0) : staged_out;
    if (!reads_in_place && given > 0) copy_block(in, from.from(first, 0), count, given, static_cast<int>(in_size));
    for (index_t i = 0; i < count; ++i) {
      if (given < read)
        std::memset(to_pointer(in.from(i, given).at), 0, static_cast<std::size_t>((read - given) * in_size));
      plan.run(out.from(i, 0).at, in.from(i, 0).at);
    }
    if (!writes_in_place) copy_block(to.from(first, 0), out, count, written, static_cast<int>(out_size));
  }
}

}  // namespace

// A transform takes about as long as a product with so many terms.
product_form form_of(const line_transform& t) {
  constexpr index_t terms_for_a_halving = 32;
  const axis_set own = 1U << t.axis;
  return {.rows = own,
          .lanes = all_axes(static_cast<int>(t.rank)) & ~own,
          .uncut = own,
          .depth = terms_for_a_halving * static_cast<index_t>(std::bit_width(static_cast<std::uint64_t>(t.length))),
          .line_axis = static_cast<int>(t.axis)};
}

template <class Real>
void transform_tile(const line_transform& t, const product_tile& tile, multiplier& engine) {
  struct found_plan {
    std::shared_ptr<const line_plan<Real>> plan;

    explicit found_plan(const line_transform& own) : plan(line_plan<Real>::of(own.kind, own.length)) {}
  };
  const line_plan<Real>& plan = *engine.companion<found_plan>(t).plan;
  const access &x = tile.operands[0], &y = tile.result;
  index_t across = t.axis, runs = 1;  // the lines of a run lie along `across`
  for (index_t axis = 0; axis < t.rank; ++axis) {
    if (axis != t.axis && tile.extents[axis] > 1) across == t.axis ? across = axis : runs *= tile.extents[axis];
  }
  for (index_t run = 0; run < runs; ++run) {
    block_operand to{y.origin, y.strides[across], y.strides[t.axis]},
        from{x.origin, x.strides[across], x.strides[t.axis]};
    for (index_t axis = 0, rest = run; axis < t.rank; ++axis) {
      if (axis == t.axis || axis == across) continue;
      to.at += rest % tile.extents[axis] * y.strides[axis];
      from.at += rest % tile.extents[axis] * x.strides[axis];
      rest /= tile.extents[axis];
    }
    transform_lines(t, plan, to, from, across == t.axis ? 1 : tile.extents[across], engine);
  }
}

template void transform_tile<float>(const line_transform&, const product_tile&, multiplier&);
template void transform_tile<double>(const line_transform&, const product_tile&, multiplier&);

void transform_whole(const line_transform& t, const erased_array& result, const erased_array& x) {
  multiplier engine(current_tuning());
  transform_tile<double>(t, whole_tile(result, x), engine);
}

}  // namespace etl_like::detail::cpu
