// Walks an arranged loop nest, gathering what the kernel cannot read in place.
#include <algorithm>

#include "copy.hpp"
#include "loop_nest.hpp"

namespace etl_like::detail::cpu {

void loop_nest::run(std::byte* scratch, bool stream, index_t prefetch) {
  scratch_ = scratch;
  stream_ = stream && !result().gathered;
  prefetch_ = prefetch;
  run_outer(rank - 1);
}

void loop_nest::run_outer(int axis) {
  if (axis > rows) {
    for (index_t i = 0; i < extents[axis]; ++i) {
      run_outer(axis - 1);
      for (operand& o : operands) o.at += o.strides[axis];
    }
    for (operand& o : operands) o.at -= extents[axis] * o.strides[axis];
    return;
  }
  for (index_t run = 0; run < extents[chained]; run += strip_runs_) {
    for (index_t column = 0; column < extents[columns]; column += strip_columns_) {
      run_strip(column, run, 0, std::min(strip_columns_, extents[columns] - column),
                std::min(strip_runs_, extents[chained] - run), extents[rows]);
    }
  }
  if (leftover_runs_ > 0) run_strip(0, 0, extents[rows], extents[columns], leftover_runs_, 1);
}

void loop_nest::call_kernel(const block_operand* inputs, const block_operand& to, index_t height, index_t width) {
  const block b{payload_, inputs, to, height, width, stream_, prefetch_};
  (!reduces() ? kernels_->map : by_rows_ ? kernels_->reduce_rows : kernels_->reduce_columns)(b);
  prefetch_ = 0;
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
    if (i < last && homes[i].row_step == 0)
      copy_block(scratch_of(i, width), runs_of(i), runs, width, operands[i].bytes);
  }
  const bool own_states = reduces() && result().gathered;
  if (own_states) kernels_->start(payload_, to_pointer(seen[last].at), length);

  for (index_t top = 0; top < height; top += strip_rows_) {
    const index_t count = std::min(strip_rows_, height - top);
    for (int i = 0; i <= last; ++i) {
      if (!operands[i].gathered) seen[i] = homes[i];
      if (operands[i].gathered && i < last && homes[i].row_step != 0)
        copy_block(seen[i], homes[i], count, width, operands[i].bytes);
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
