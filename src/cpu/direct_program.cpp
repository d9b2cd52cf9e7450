// The inner stages of a small statement: they are recorded first, since the statement may yet prove not to fit.
#include "etl_like/cpu/direct_program.hpp"

#include <algorithm>

namespace etl_like::detail::cpu {
namespace {

const kernel_table& kernels_of(const stage_type& type) { return *static_cast<const kernel_table*>(type.kernels); }

bool same_constants(const stage_type& type, const void* a, const void* b) {
  constant_bytes first, second;
  type.list_constants(a, first);
  type.list_constants(b, second);
  return std::ranges::equal(first, second);
}

}  // namespace

void direct_program::reindex(int first, extents_ref start, extents_ref shape, std::span<const int> source,
                             extents_ref step) {
  const int last = pending_;
  for (pending_ = first; pending_ < last;) {
    const block_operand old = operands_[pending_];
    const auto old_step = [&](std::size_t axis) { return axis + 1 == start.size() ? old.column_step : old.row_step; };
    index_t at = old.at, strides[2] = {};
    for (std::size_t axis = 0; axis < start.size(); ++axis) at += start[axis] * old_step(axis);
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      strides[axis] = source[axis] < 0 ? 0 : step[axis] * old_step(static_cast<std::size_t>(source[axis]));
    index_t covered = 1;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) covered *= strides[axis] == 0 ? 1 : shape[axis];
    // Only the scheduler can compute a part of a stage.
    for (const inner_stage& s : std::span(stages_, stages_ + stage_count_)) {
      const index_t offset = old.at - as_address(s.results);
      fits_ &= offset < 0 || offset >= s.result_count() * s.type->result_bytes || covered >= s.result_count();
    }
    push(at, bytes_[pending_], 1, shape, {strides, shape.size()});
  }
}

void direct_program::close_map(int first, const stage_type& type, const void* payload, extents_ref shape) {
  const frame size = frame_of(first, shape, true);
  close(first, {&type, payload, nullptr, size, false, false, nullptr, nullptr}, shape);
}

void direct_program::close_reduce(int first, const stage_type& type, const void* payload, extents_ref shape,
                                  axis_set axes, bool keep, bool indexed) {
  const bool along = contains(axes, 0) || shape.empty(), down = axes != 1 || shape.size() == 1;
  const frame size = frame_of(first, shape, along && down);
  if (indexed) operands_[pending_++] = {0, !down ? 0 : along ? size.columns : 1, along ? 1 : 0};
  index_t kept[max_rank];
  std::size_t rank = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool reduced = contains(axes, static_cast<int>(shape.size() - 1 - axis));
    if (!reduced || keep) kept[rank++] = reduced ? 1 : shape[axis];
  }
  close(first, {&type, payload, nullptr, size, along, down, nullptr, nullptr}, {kept, rank});
}

std::byte* direct_program::reserve(index_t bytes) {
  const index_t offset = used_bytes_;
  used_bytes_ += (bytes + cache_line - 1) / cache_line * cache_line;
  fits_ &= used_bytes_ <= index_t{sizeof storage_};
  return fits_ ? storage_ + offset : nullptr;
}

// Replaces the operands from `first` by the stage's result, or by that of an earlier stage which it repeats.
void direct_program::close(int first, inner_stage next, extents_ref result_shape) {
  const stage_type& type = *next.type;
  const std::span<const block_operand> operands(operands_ + first, operands_ + pending_);
  const auto repeats = [&](const inner_stage& s) {
    return s.type == &type && s.size.rows == next.size.rows && s.size.columns == next.size.columns &&
           s.reduces_rows == next.reduces_rows && s.reduces_columns == next.reduces_columns &&
           std::equal(operands.begin(), operands.end(), s.operands) && same_constants(type, s.payload, next.payload);
  };
  const inner_stage* found = fits_ ? std::find_if(stages_, stages_ + stage_count_, repeats) : nullptr;
  if (found == stages_ + stage_count_) {
    std::byte* payload = reserve(type.payload_bytes);
    next.states = reserve(next.result_count() * kernels_of(type).state_bytes);
    next.results = reserve(next.result_count() * type.result_bytes);
    if (fits_) next.payload = std::memcpy(payload, next.payload, static_cast<std::size_t>(type.payload_bytes));
    next.operands = kept_operands_ + kept_count_;
    for (const block_operand& operand : operands) kept_operands_[kept_count_++] = operand;
    stages_[stage_count_++] = next;
  }
  const index_t columns = result_shape.empty() ? 1 : result_shape.back();
  index_t rows = 1;
  for (std::size_t axis = 0; axis + 1 < result_shape.size(); ++axis) rows *= result_shape[axis];
  operands_[first] = {fits_ ? as_address(found->results) : 0, rows == 1 ? 0 : columns * type.result_bytes,
                      columns == 1 ? 0 : type.result_bytes};
  rows_[first] = rows;
  bytes_[first] = type.result_bytes;
  pending_ = first + 1;
}

void direct_program::run_stages() const {
  for (const inner_stage& s : std::span(stages_, stages_ + stage_count_)) {
    const kernel_table& kernels = kernels_of(*s.type);
    const auto [rows, columns] = s.size;
    if (s.type->kind == stage_kind::map) {
      const index_t bytes = s.type->result_bytes;
      kernels.map({s.payload, s.operands, {as_address(s.results), columns * bytes, bytes}, rows, columns, false, 0});
      continue;
    }
    const index_t bytes = kernels.state_bytes, count = s.result_count();
    const block_operand states{as_address(s.states), s.reduces_columns ? 0 : bytes, s.reduces_rows ? 0 : bytes};
    kernels.start(s.payload, s.states, count);
    (s.reduces_rows ? kernels.reduce_rows
                    : kernels.reduce_columns)({s.payload, s.operands, states, rows, columns, false, 0});
    kernels.finish(s.payload, s.states, count, (s.reduces_rows ? columns : 1) * (s.reduces_columns ? rows : 1),
                   s.results);
  }
}

}  // namespace etl_like::detail::cpu
