// The inner stages of a small statement: they are recorded first, since the statement may yet prove not to fit.
#include "etl_like/cpu/direct_program.hpp"

#include <algorithm>

#include "../machine/copy.hpp"
#include "../machine/scratch_memory.hpp"

namespace etl_like::detail::cpu {
namespace {

constexpr index_t most_by_elements = 256;

const kernel_table& kernels_for(const stage_type& type) { return *static_cast<const kernel_table*>(type.kernels); }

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
  close(first, {&type, payload, nullptr, nullptr, 0, size, false, false, nullptr, nullptr, {}}, shape);
}

void direct_program::close_reduce(int first, const stage_type& type, const void* payload, extents_ref shape,
                                  axis_set axes, bool keep, bool indexed) {
  const bool along = contains(axes, 0) || shape.empty(), down = axes != 1 || shape.size() == 1;
  const frame size = frame_of(first, shape, along && down);
  if (indexed) push_index({0, !down ? 0 : along ? size.columns : 1, along ? 1 : 0});
  index_t kept[max_rank];
  std::size_t rank = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool reduced = contains(axes, static_cast<int>(shape.size() - 1 - axis));
    if (!reduced || keep) kept[rank++] = reduced ? 1 : shape[axis];
  }
  close(first, {&type, payload, nullptr, nullptr, 0, size, along, down, nullptr, nullptr, {}}, {kept, rank});
}

std::byte* direct_program::reserve(index_t bytes) {
  const index_t offset = used_bytes_;
  used_bytes_ += (bytes + cache_line - 1) / cache_line * cache_line;
  fits_ &= used_bytes_ <= index_t{sizeof storage_};
  return fits_ ? storage_ + offset : nullptr;
}

// Records a stage with the pending operands from `first`.
void direct_program::keep(int first, inner_stage next) {
  std::byte* payload = reserve(next.type->payload_bytes);
  if (!fits_) return;
  next.payload = std::memcpy(payload, next.payload, static_cast<std::size_t>(next.type->payload_bytes));
  next.operands = kept_operands_ + kept_count_;
  next.bytes = kept_bytes_ + kept_count_;
  next.operand_count = pending_ - first;
  for (int i = first; i < pending_; ++i, ++kept_count_) {
    kept_operands_[kept_count_] = operands_[i];
    kept_bytes_[kept_count_] = bytes_[i];
  }
  stages_[stage_count_++] = next;
}

void direct_program::hold_output(const stage_type& type, const void* payload, frame size) {
  --pending_;
  keep(0, {&type, payload, nullptr, nullptr, 0, size, false, false, nullptr, nullptr, operands_[pending_]});
  pending_ = 0;
}

void direct_program::run_held(const void* first, index_t bytes) {
  for (const inner_stage& s : std::span(stages_, stages_ + stage_count_)) {
    for (int i = 0; i < s.operand_count; ++i) {
      fits_ &= s.bytes[i] == counter || reach(s.size, s.operands[i], 1) + s.bytes[i] <= as_address(first) ||
               as_address(first) + bytes <= reach(s.size, s.operands[i], -1);
    }
  }
  if (fits_) run_stages();
}

// Replaces the operands from `first` by the stage's result, or by that of an earlier stage which it repeats.
void direct_program::close(int first, inner_stage next, extents_ref result_shape) {
  const stage_type& type = *next.type;
  const std::span<const block_operand> operands(operands_ + first, operands_ + pending_);
  const auto repeats = [&](const inner_stage& s) {
    return s.type == &type && s.results != nullptr && s.size.rows == next.size.rows &&
           s.size.columns == next.size.columns && s.reduces_rows == next.reduces_rows &&
           s.reduces_columns == next.reduces_columns && std::equal(operands.begin(), operands.end(), s.operands) &&
           same_constants(type, s.payload, next.payload);
  };
  const inner_stage* found = fits_ ? std::find_if(stages_, stages_ + stage_count_, repeats) : nullptr;
  if (found == stages_ + stage_count_) {
    next.states = reserve(next.result_count() * kernels_for(type).state_bytes);
    next.results = reserve(next.result_count() * type.result_bytes);
    keep(first, next);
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

void direct_program::run_gathered(void (*kernel)(const block&), block whole, std::span<const int> bytes,
                                  int result_bytes) {
  const index_t room = round_up(
      whole.rows * whole.columns * std::max({result_bytes, bytes.empty() ? 0 : std::ranges::max(bytes)}), cache_line);
  scratch_memory memory;
  index_t next = as_address(memory.at_least(room * (std::ssize(bytes) + 1)));
  const auto in_scratch = [&](const block_operand& own, int size) {
    return block_operand{std::exchange(next, next + room), own.row_step == 0 ? 0 : whole.columns * size, size};
  };
  block_operand seen[most_nodes + 1];
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const block_operand& own = seen[i] = whole.operands[i];
    if (own.column_step == 0 || own.column_step == bytes[i] || bytes[i] == counter) continue;
    seen[i] = in_scratch(own, bytes[i]);
    copy_block(seen[i], whole.operands[i], seen[i].row_step == 0 ? 1 : whole.rows, whole.columns, bytes[i]);
  }
  whole.operands = seen;
  if (result_bytes == 0 || whole.columns == 1 || whole.result.column_step == result_bytes) return kernel(whole);
  const block_operand home = std::exchange(whole.result, in_scratch(whole.result, result_bytes));
  kernel(whole);
  copy_block(home, whole.result, whole.rows, whole.columns, result_bytes);
}

void direct_program::map_gathered(const kernel_table& kernels, const block& whole, std::span<const int> bytes,
                                  int result_bytes) {
  if (kernels.copies) return copy_block(whole.result, whole.operands[0], whole.rows, whole.columns, result_bytes);
  if (kernels.map_by_elements != nullptr && whole.columns * whole.rows <= most_by_elements)
    return kernels.map_by_elements(whole);
  run_gathered(kernels.map, whole, bytes, result_bytes);
}

// A row or column that the result would spoil is copied first. If anything else is at risk, the result goes through
// scratch memory.
void direct_program::write_awkwardly(const kernel_table& kernels, block whole, frame f) {
  const int last = pending_ - 1, bytes = bytes_[last];
  bool is_safe = true;
  for (int i = 0; i < last; ++i) {
    if (is_safe_to_write(f, last, i)) continue;
    const block_operand from = operands_[i];
    const index_t size = bytes_[i], rows = from.row_step == 0 ? 1 : f.rows,
                  columns = from.column_step == 0 ? 1 : f.columns;
    if (rows * columns == f.rows * f.columns ||
        used_bytes_ + round_up(rows * columns * size, cache_line) > index_t{sizeof storage_}) {
      is_safe = false;
      continue;
    }
    operands_[i] = {as_address(reserve(rows * columns * size)), rows == 1 ? 0 : size, columns == 1 ? 0 : size};
    copy_block({operands_[i].at, size, size}, from, rows, columns, bytes_[i]);
  }
  scratch_memory apart;
  if (!is_safe)
    whole.result = {as_address(apart.at_least(whole.rows * whole.columns * bytes)), whole.columns * bytes, bytes};
  f.is_plain ? kernels.map(whole) : map_gathered(kernels, whole, {bytes_, bytes_ + last}, bytes);
  if (!is_safe) copy_block(operands_[last], whole.result, whole.rows, whole.columns, bytes);
}

void direct_program::run_stages() const {
  for (const inner_stage& s : std::span(stages_, stages_ + stage_count_)) {
    const kernel_table& kernels = kernels_for(*s.type);
    const auto [rows, columns, is_plain] = s.size;
    const std::span sizes(s.bytes, s.bytes + s.operand_count);
    if (s.type->kind == stage_kind::map) {
      const int bytes = s.type->result_bytes;
      const block_operand to =
          s.results == nullptr ? s.output : block_operand{as_address(s.results), columns * bytes, bytes};
      const block whole{s.payload, s.operands, to, rows, columns, false, 0};
      is_plain ? kernels.map(whole) : map_gathered(kernels, whole, sizes, bytes);
      continue;
    }
    const int bytes = kernels.state_bytes;
    const index_t count = s.result_count();
    const block_operand states{as_address(s.states), s.reduces_columns ? 0 : bytes, s.reduces_rows ? 0 : bytes};
    const block whole{s.payload, s.operands, states, rows, columns, false, 0};
    kernels.start(s.payload, s.states, count);
    const auto reduce = s.reduces_rows ? kernels.reduce_rows : kernels.reduce_columns;
    is_plain ? reduce(whole) : run_gathered(reduce, whole, sizes, 0);
    kernels.finish(s.payload, s.states, count, (s.reduces_rows ? columns : 1) * (s.reduces_columns ? rows : 1),
                   s.results);
  }
}

}  // namespace etl_like::detail::cpu
