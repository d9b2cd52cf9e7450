// A program for small statements, in which each stage is one call of its kernel on one block of rows. The binder drives
// it as it does any program. It gives up, having written nothing, if a stage is too large or has no such form.
#pragma once

#include "etl_like/cpu/kernel_table.hpp"

namespace etl_like::detail::cpu {

class direct_program {
 public:
  // Of a statement, which bounds its stages and operands too.
  static constexpr int most_nodes = 24;

  explicit direct_program(index_t most_elements) : most_elements_(most_elements) {}

  // False once it has given up.
  bool fits() const { return fits_; }
  int pending() const { return pending_; }

  ETL_LIKE_INLINE void push_memory(const void* data, int bytes, extents_ref shape, extents_ref strides) {
    fits_ &= data != nullptr;
    push(as_address(data), bytes, bytes, shape, strides);
  }
  ETL_LIKE_INLINE void push_counter(extents_ref shape, extents_ref strides) { push(0, counter, 1, shape, strides); }

  // These are as for `program`, except that both ranks of a re-indexing are at most 2, and that a reduction takes the
  // last axis, all the others, or both.
  void reindex(int first, extents_ref start, extents_ref shape, std::span<const int> source, extents_ref step);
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
    fits_ &= (f.columns == 1 || to.column_step != 0) && (f.rows == 1 || to.row_step >= f.columns * type.result_bytes);
    for (int i = 0; i < last; ++i) fits_ &= is_safe_to_write(f, last, i);
    if (!fits_) return;
    run_inner_stages();
    static_cast<const kernel_table*>(type.kernels)->map({payload, operands_, to, f.rows, f.columns, false, 0});
  }

  // Runs all but a last reduction of all the pending operands, if they fit, and returns that one's block.
  ETL_LIKE_INLINE block close_whole_reduction(const void* payload, void* state, extents_ref shape, bool indexed) {
    const frame f = frame_of(0, shape, true);
    if (indexed) operands_[pending_] = {0, f.columns, 1};
    if (fits_) run_inner_stages();
    return {payload, operands_, {as_address(state), 0, 0}, f.rows, f.columns, false, 0};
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
  // Rows that cannot be chained into one each end in a partial vector. The scheduler does better with many of them.
  static constexpr index_t most_rows = 32, most_elements_in_rows = 4096;

  struct frame {
    index_t rows, columns;
  };

  struct inner_stage {
    const stage_type* type;
    const void* payload;
    const block_operand* operands;
    frame size;
    bool reduces_rows, reduces_columns;
    std::byte *states, *results;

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

  // Checks the operands from `first` against a loop over `shape`, and makes its rows one if that is allowed and can be.
  ETL_LIKE_INLINE frame frame_of(int first, extents_ref shape, bool may_chain) {
    frame f{1, shape.empty() ? 1 : shape.back()};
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
      if (chains) f = {1, elements};
      fits_ &= chains || (f.rows <= most_rows && elements <= most_elements_in_rows);
    }
    for (int i = first; i < pending_; ++i)
      fits_ &= operands_[i].column_step == bytes_[i] || operands_[i].column_step == 0 || bytes_[i] == counter;
    fits_ &= elements > 0 && elements <= most_elements_;
    return f;
  }

  // Whether the operand is read in step with the write, or lies wholly to one side of it.
  ETL_LIKE_INLINE bool is_safe_to_write(frame f, int written, int read) const {
    const block_operand &to = operands_[written], &from = operands_[read];
    const auto end = [&](int i) {
      const block_operand& o = operands_[i];
      return o.at + (o.row_step > 0 ? (f.rows - 1) * o.row_step : 0) + (f.columns - 1) * o.column_step + bytes_[i];
    };
    const index_t begin = from.at + (from.row_step < 0 ? (f.rows - 1) * from.row_step : 0);
    return bytes_[read] == counter || end(read) <= to.at || end(written) <= begin ||
           (from.at == to.at && from.row_step == to.row_step && from.column_step == to.column_step &&
            bytes_[read] == bytes_[written]);
  }

  ETL_LIKE_INLINE void run_inner_stages() const {
    if (stage_count_ > 0) run_stages();
  }

  std::byte* reserve(index_t bytes);
  void close(int first, inner_stage next, extents_ref result_shape);
  void run_stages() const;

  bool fits_ = true;
  int pending_ = 0, stage_count_ = 0, kept_count_ = 0;
  index_t used_bytes_ = 0, most_elements_;
  block_operand operands_[most_nodes + 1];
  index_t rows_[most_nodes + 1];
  int bytes_[most_nodes + 1];
  inner_stage stages_[most_nodes];
  block_operand kept_operands_[2 * most_nodes];
  alignas(cache_line) std::byte storage_[8192];  // payloads, states and results
};

}  // namespace etl_like::detail::cpu
