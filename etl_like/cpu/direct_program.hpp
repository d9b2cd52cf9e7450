// A program for small statements, in which each stage is one block of rows. The binder drives
// it as it does any program. It gives up, having written nothing, if a stage is too large or has no such form.
#pragma once

#include "etl_like/cpu/kernel_table.hpp"

namespace etl_like::detail::cpu {

class direct_program {
 public:
  // Of a statement, which bounds its stages and operands too.
  static constexpr int most_nodes = 24;

  explicit direct_program(index_t most_elements) : most_elements_(most_elements) {}

  index_t stage_elements = 0;  // as for `program`

  // False once it has given up.
  bool fits() const { return fits_; }
  int pending() const { return pending_; }

  ETL_LIKE_INLINE void push_memory(const void* data, int bytes, extents_ref shape, extents_ref strides) {
    fits_ &= data != nullptr;
    push(as_address(data), bytes, bytes, shape, strides);
  }
  ETL_LIKE_INLINE void push_counter(extents_ref shape, extents_ref strides) { push(0, counter, 1, shape, strides); }

  // These are as for `program`, except that both ranks of a re-indexing are at most 2, that unused operands come last,
  // and that a reduction takes the last axis, all the others, or both.
  void reindex(int first, extents_ref start, extents_ref shape, std::span<const int> source, extents_ref step);
  ETL_LIKE_INLINE void insert_unused(int /*place*/, int count) {
    for (; count > 0; --count) push(0, counter, 1, {}, {});
  }
  void close_map(int first, const stage_type& type, const void* payload, extents_ref shape);
  void close_reduce(int first, const stage_type& type, const void* payload, extents_ref shape, axis_set axes, bool keep,
                    bool indexed);

  // Runs the statement, if it fits.
  ETL_LIKE_INLINE void close_output(const stage_type& type, const void* payload, void* data, extents_ref shape,
                                    extents_ref strides) {
    const int last = pending_;
    push_memory(data, type.result_bytes, shape, strides);
    const frame f = frame_of(0, shape, true);
    const block_operand to = operands_[last];
    const index_t row_bytes = f.columns == 1 ? type.result_bytes : f.columns * std::abs(to.column_step);
    fits_ &= row_bytes != 0 && (f.rows == 1 || to.row_step >= row_bytes);
    fits_ &= f.rows * f.columns * type.cost * std::max(type.result_bytes / 4, 1) <= most_cost * most_elements_;
    if (holds_outputs_) return hold_output(type, payload, f);
    if (!fits_) return;
    bool is_safe = true;
    for (int i = 0; i < last; ++i) is_safe &= is_safe_to_write(f, last, i);
    run_inner_stages();
    const auto& kernels = *static_cast<const kernel_table*>(type.kernels);
    const block whole{payload, operands_, to, f.rows, f.columns, false, 0};
    f.is_plain&& is_safe ? kernels.map(whole) : write_awkwardly(kernels, whole, f);
  }

  // For a statement with several outputs: between these two, close_output runs nothing. It does not fit if it reads any
  // of the `bytes` from `first`, which hold the outputs.
  void hold_outputs() { holds_outputs_ = true; }
  void run_held(const void* first, index_t bytes);

  // Runs all but a last reduction of all the pending operands, if they fit, and returns what is left of that one's
  // block.
  ETL_LIKE_INLINE block close_whole_reduction(const stage_type& type, const void* payload, void* state,
                                              extents_ref shape, bool indexed) {
    const frame f = frame_of(0, shape, true);
    if (indexed) push_index({0, f.columns, 1});
    block whole{payload, operands_, {as_address(state), 0, 0}, f.rows, f.columns, false, 0};
    if (fits_) run_inner_stages();
    if (fits_ && !f.is_plain) {
      run_gathered(static_cast<const kernel_table*>(type.kernels)->reduce_rows, whole, {bytes_, bytes_ + pending_}, 0);
      whole.rows = 0;
    }
    return whole;
  }

  // Copies the first `count` pending operands, in a form that shows the compiler their strides, if none is broadcast.
  ETL_LIKE_INLINE bool copy_if_adjacent(block_operand* to, int count) const {
    bool adjacent = true;
#if !defined(__NVCC__)
#pragma GCC unroll 8
#endif
    for (int i = 0; i < count; ++i) {
      adjacent &= operands_[i].column_step == bytes_[i];
      to[i] = {operands_[i].at, operands_[i].row_step, bytes_[i]};
    }
    return adjacent;
  }

 private:
  static constexpr int counter = 0;  // in place of an element's size
  // Rows that cannot be chained into one each end in a partial vector. A plan does better with many short ones.
  static constexpr index_t most_rows = 32, ample_row = 24;
  static constexpr index_t most_awkward = 1024;  // elements in such rows, or in several rows that are gathered
  static constexpr index_t most_cost = 12;       // of an output with the most elements; past that, a second thread pays

  struct frame {
    index_t rows, columns;
    bool is_plain;  // a kernel can take it as it lies
  };

  struct inner_stage {
    const stage_type* type;
    const void* payload;
    const block_operand* operands;
    const int* bytes;  // of each operand's elements
    int operand_count;
    frame size;
    bool reduces_rows, reduces_columns;
    std::byte *states, *results;
    block_operand output;  // in place of `results`, if it is held

    index_t result_count() const { return (reduces_rows ? 1 : size.columns) * (reduces_columns ? 1 : size.rows); }
  };

  // The last axis gives the columns, and all the others the rows.
  ETL_LIKE_INLINE void push(index_t at, int bytes, index_t unit, extents_ref shape, extents_ref strides) {
    index_t rows = 1, row_step = 0;
    for (std::size_t next = shape.size(); next > 1; --next) {
      const index_t extent = shape[next - 2], step = strides[next - 2] * unit;
      if (extent == 1) continue;
      if (rows == 1) row_step = step;
      fits_ &= step == row_step * rows;
      rows *= extent;
    }
    operands_[pending_] = {at, row_step, shape.empty() || shape.back() == 1 ? 0 : strides.back() * unit};
    rows_[pending_] = rows;
    bytes_[pending_++] = bytes;
  }

  ETL_LIKE_INLINE void push_index(const block_operand& index) {
    operands_[pending_] = index;
    bytes_[pending_++] = counter;
  }

  // Checks the operands from `first` against a loop over `shape`, and makes its rows one if that is allowed and can be.
  ETL_LIKE_INLINE frame frame_of(int first, extents_ref shape, bool may_chain) {
    frame f{1, shape.empty() ? 1 : shape.back(), true};
    for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) f.rows *= shape[axis];
    const index_t elements = f.rows * f.columns;
    if (f.rows != 1) {
      bool chains = may_chain;
      for (int i = first; i < pending_; ++i) {
        fits_ &= rows_[i] == 1 || rows_[i] == f.rows;
        chains &= f.columns == 1 || operands_[i].row_step == operands_[i].column_step * f.columns;
      }
      for (int i = first; i < pending_ && chains; ++i)
        operands_[i] = {operands_[i].at, 0, f.columns == 1 ? operands_[i].row_step : operands_[i].column_step};
      if (chains) f = {1, elements, true};
      fits_ &= chains || f.rows <= most_rows || f.columns >= ample_row || elements <= most_awkward;
    }
    for (int i = first; i < pending_; ++i)
      f.is_plain &= operands_[i].column_step == bytes_[i] || operands_[i].column_step == 0 || bytes_[i] == counter;
    fits_ &= elements > 0 && elements <= most_elements_ &&
             (f.is_plain || (f.rows == 1 && !holds_outputs_) || elements <= most_awkward);
    return f;
  }

  // The address of the operand's highest element, or with a direction of -1 its lowest.
  static ETL_LIKE_INLINE index_t reach(frame f, const block_operand& o, index_t direction) {
    return o.at + (o.row_step * direction > 0 ? (f.rows - 1) * o.row_step : 0) +
           (o.column_step * direction > 0 ? (f.columns - 1) * o.column_step : 0);
  }

  // Whether the operand is read in step with the write, or lies wholly to one side of it.
  ETL_LIKE_INLINE bool is_safe_to_write(frame f, int written, int read) const {
    const block_operand &to = operands_[written], &from = operands_[read];
    return bytes_[read] == counter || reach(f, from, 1) + bytes_[read] <= reach(f, to, -1) ||
           reach(f, to, 1) + bytes_[written] <= reach(f, from, -1) ||
           (from.at == to.at && from.row_step == to.row_step && from.column_step == to.column_step &&
            bytes_[read] == bytes_[written]);
  }

  ETL_LIKE_INLINE void run_inner_stages() const {
    if (stage_count_ > 0) run_stages();
  }

  // Through copies of whatever is not adjacent. A reduction's states have no `result_bytes`.
  static void run_gathered(void (*kernel)(const block&), block whole, std::span<const int> bytes, int result_bytes);
  static void map_gathered(const kernel_table& kernels, const block& whole, std::span<const int> bytes,
                           int result_bytes);
  void write_awkwardly(const kernel_table& kernels, block whole, frame f);

  std::byte* reserve(index_t bytes);
  void keep(int first, inner_stage next);
  void hold_output(const stage_type& type, const void* payload, frame size);
  void close(int first, inner_stage next, extents_ref result_shape);
  void run_stages() const;

  bool fits_ = true, holds_outputs_ = false;
  int pending_ = 0, stage_count_ = 0, kept_count_ = 0;
  index_t used_bytes_ = 0, most_elements_;
  block_operand operands_[most_nodes + 1];
  index_t rows_[most_nodes + 1];
  int bytes_[most_nodes + 1];
  inner_stage stages_[most_nodes];
  block_operand kept_operands_[2 * most_nodes];
  int kept_bytes_[2 * most_nodes];
  alignas(cache_line) std::byte storage_[16384];  // payloads, states and results
};

}  // namespace etl_like::detail::cpu
