// Walks an arranged loop nest, gathering what the kernel cannot read in place.
#include <algorithm>

#include "../machine/copy.hpp"
#include "loop_nest.hpp"

namespace etl_like::detail::cpu {

template <class Visit>
void loop_nest::each_outer(int axis, Visit visit) {
  if (axis <= (stacks_ ? rows + 1 : rows)) return visit();
  for (index_t i = 0; i < extents[axis]; ++i) {
    each_outer(axis - 1, visit);
    for (operand& o : operands) o.at += o.strides[axis];
  }
  for (operand& o : operands) o.at -= extents[axis] * o.strides[axis];
}

void loop_nest::run(std::byte* scratch, bool stream, index_t prefetch) {
  scratch_ = scratch;
  stream_ = stream && !result().gathered;
  prefetch_ = prefetch;
  for (operand& o : operands) o.held = {};
  if (stacks_) {
    return each_outer(rank - 1, [&] {
      for (index_t column = 0; column < extents[columns]; column += strip_columns_)
        run_stacked(column, std::min(strip_columns_, extents[columns] - column));
    });
  }
  const auto each_strip = [&](index_t most_rows, auto visit) {
    for (index_t run = 0; run < extents[chained]; run += strip_runs_) {
      for (index_t column = 0; column < extents[columns]; column += strip_columns_) {
        for (index_t row = 0; row < extents[rows]; row += most_rows) {
          visit([&] {
            run_strip(column, run, row, std::min(strip_columns_, extents[columns] - column),
                      std::min(strip_runs_, extents[chained] - run), std::min(most_rows, extents[rows] - row));
          });
        }
      }
    }
  };
  if (reuses_gathers_) return each_strip(strip_rows_, [&](auto strip) { each_outer(rank - 1, strip); });
  each_outer(rank - 1, [&] {
    each_strip(extents[rows], [](auto strip) { strip(); });
    if (leftover_runs_ > 0) run_strip(0, 0, extents[rows], extents[columns], leftover_runs_, 1);
  });
}

// Copies operand i to its scratch memory, unless that or an earlier operand's holds it already. Returns the address.
index_t loop_nest::gather(int i, index_t row_step, const block_operand& from, index_t height, index_t width) {
  const operand::copied wanted{from, height, width, operands[i].bytes, operands[i].strides[rows] != 0};
  for (const operand& o : std::span(operands.data(), operands.data() + i + 1)) {
    if (o.held == wanted) return as_address(scratch_) + o.scratch_offset;
  }
  operands[i].held = wanted;
  copy_block({as_address(scratch_) + operands[i].scratch_offset, row_step, wanted.bytes}, from, height, width,
             wanted.bytes);
  return as_address(scratch_) + operands[i].scratch_offset;
}

void loop_nest::call_kernel(const block_operand* inputs, const block_operand& to, index_t height, index_t width) {
  const block b{payload_, inputs, to, height, width, stream_, prefetch_, in_cache_, finishes_};
  (!reduces() ? kernels_->map : by_rows_ ? kernels_->reduce_rows : kernels_->reduce_columns)(b);
  prefetch_ = 0;
}

void loop_nest::run_stacked(index_t column, index_t width) {
  inline_vector<block_operand, 16> seen;
  for (const operand& o : operands) {
    const block_operand home{o.at + column * o.strides[columns], o.strides[rows], o.strides[columns]};
    const block_operand copied{as_address(scratch_) + o.scratch_offset, width * o.bytes, o.bytes};
    for (index_t layer = 0; o.gathered && layer < extents[rows + 1]; ++layer) {
      copy_block(copied.from(layer * extents[rows], 0),
                 {home.at + layer * o.strides[rows + 1], home.row_step, home.column_step}, extents[rows], width,
                 o.bytes);
    }
    seen.push_back(o.gathered ? copied : home);
  }
  call_kernel(seen.data(), seen.back(), extents[rows] * extents[rows + 1], width);
}

// `height` rows, each of `runs` runs of `width` columns, from this corner.
void loop_nest::run_strip(index_t column, index_t run, index_t row, index_t width, index_t runs, index_t height) {
  const int last = operands.size() - 1;
  const index_t length = width * runs;
  inline_vector<block_operand, 16> homes;
  for (const operand& o : operands) {
    *homes.extend() = {o.at + column * o.strides[columns] + run * o.strides[chained] + row * o.strides[rows],
                       o.strides[rows], o.strides[columns]};
  }
  if (!gathers_) return call_kernel(homes.data(), homes[last], height, length);

  const auto scratch_of = [&](int i, index_t row_length) {
    return block_operand{as_address(scratch_) + operands[i].scratch_offset, row_length * operands[i].bytes,
                         operands[i].bytes};
  };
  // One row of an operand, as a block of its runs.
  const auto runs_of = [&](int i) {
    return block_operand{homes[i].at, operands[i].strides[chained], homes[i].column_step};
  };

  inline_vector<block_operand, 16> seen = homes;
  for (int i = 0; i <= last; ++i) {
    if (!operands[i].gathered) continue;
    seen[i] = scratch_of(i, homes[i].row_step == 0 ? 0 : length);
    if (i < last && homes[i].row_step == 0) seen[i].at = gather(i, width * operands[i].bytes, runs_of(i), runs, width);
  }
  const bool own_states = reduces() && result().gathered;
  if (own_states) kernels_->start(payload_, to_pointer(seen[last].at), length);

  for (index_t top = 0; top < height; top += strip_rows_) {
    const index_t count = std::min(strip_rows_, height - top);
    for (int i = 0; i <= last; ++i) {
      if (!operands[i].gathered) seen[i] = homes[i];
      if (operands[i].gathered && i < last && homes[i].row_step != 0)
        seen[i].at = gather(i, seen[i].row_step, homes[i], count, width);
    }
    call_kernel(seen.data(), seen[last], count, length);
    if (result().gathered && !reduces()) copy_block(homes[last], seen[last], count, width, result().bytes);
    for (block_operand& home : homes) home.at += count * home.row_step;
  }

  if (own_states) {
    block_operand from = scratch_of(last, width), to = runs_of(last);
    // Neighbouring merges should be independent, so a reduced axis goes outside.
    if (to.column_step == 0) {
      std::swap(from.row_step, from.column_step);
      std::swap(to.row_step, to.column_step);
      std::swap(runs, width);
    }
    kernels_->merge({payload_, &from, to, runs, width, false, 0});
  }
}

}  // namespace etl_like::detail::cpu
