// Turns one step on one tile into calls of its kernel on blocks of rows.
#pragma once

#include "graph.hpp"

namespace etl_like::detail::cpu {

// Up to this length, gathering across rows beats masked vectors along them.
inline constexpr index_t tiny_row = 15;

// A kernel's rows are `chained` runs of `columns` laid end to end, so that short ones fill the lanes. An operand that
// is not adjacent along such a row is gathered into scratch memory first.
class loop_nest {
 public:
  // The first three axes have these roles once arranged; the rest are plain outer loops.
  static constexpr int columns = 0, chained = 1, rows = 2;
  using axis_values = std::array<index_t, max_rank + 3>;

  struct operand {
    index_t at;  // set before each run
    int bytes;
    bool is_counter;
    bool gathered;
    index_t scratch_offset;
    axis_values strides;
    // What its scratch memory holds.
    struct copied {
      block_operand from;
      index_t height, width;
      int bytes;
      bool changes_with_rows;  // so that one which does not is never left pointing at one which does

      bool operator==(const copied&) const = default;
    } held;
  };

  // Describe the loop by filling these in, innermost axis first and with the result last, then call arrange.
  int rank = 0;
  axis_values extents{};
  axis_set reduced = 0;
  inline_vector<operand, 8> operands;

  void arrange(const kernel_table& kernels, const void* payload, const tuning& sizes);
  // After that, for a reduction whose loop has all of its elements. If it agrees, the last operand becomes the dense
  // results, of this size, and no states are kept.
  bool try_finishing(int result_bytes, const tuning& sizes);

  index_t scratch_bytes() const { return scratch_bytes_; }
  const char* shape_name() const;

  void run(std::byte* scratch, bool stream, index_t prefetch);

 private:
  bool reduces() const { return kernels_->map == nullptr; }
  operand& result() { return operands.back(); }
  bool continues(const operand& o, int inner, int outer) const {
    return o.strides[outer] == o.strides[inner] * extents[inner];
  }
  bool is_adjacent(const operand& o) const;
  int largest_axis(int from, bool only_reduced) const;

  void merge_axes();
  void move_axis(int from, int to);
  void insert_unit_axis(int at);
  bool can_chain_over(int rows_axis) const;
  bool try_chain();
  bool try_flatten(const tuning& sizes);
  bool try_lanes_across_results();
  void arrange_copy();
  void choose_rows();
  void plan_gathers(const tuning& sizes);

  template <class Visit>
  void each_outer(int axis, Visit visit);
  index_t gather(int i, index_t row_step, const block_operand& from, index_t height, index_t width);
  void run_strip(index_t column, index_t run, index_t row, index_t width, index_t runs, index_t height);
  void run_stacked(index_t column, index_t width);
  void call_kernel(const block_operand* inputs, const block_operand& to, index_t height, index_t width);

  const kernel_table* kernels_ = nullptr;
  const void* payload_ = nullptr;
  bool by_rows_ = false, narrow_ = false, gathers_ = false, in_cache_ = false;
  bool reuses_gathers_ = false;  // the outer loops go inside the loops over strips
  bool finishes_ = false;
  bool stacks_ = false;        // the axis after the rows is reduced too, and is gathered as more rows
  index_t leftover_runs_ = 0;  // of a chained axis that also gives the rows, when they do not divide it
  index_t strip_columns_ = 0, strip_runs_ = 1, strip_rows_ = 0;
  index_t scratch_bytes_ = 0;

  std::byte* scratch_ = nullptr;
  bool stream_ = false;
  index_t prefetch_ = 0;
};

}  // namespace etl_like::detail::cpu
