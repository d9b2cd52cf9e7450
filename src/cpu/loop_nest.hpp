// Turns one step on one tile into calls of its kernel on blocks of rows.
#pragma once

#include "../plan/unstored.hpp"
#include "graph.hpp"

namespace etl_like::detail::cpu {

// Up to this length, gathering across rows beats masked vectors along them.
inline constexpr index_t tiny_row = 15;

// A kernel's rows are `chained` runs of `columns` laid end to end, so that short ones fill the lanes. An operand that
// is not adjacent along such a row is picked in place, or else gathered into scratch memory first.
class loop_nest {
 public:
  // The first three axes have these roles once arranged; the rest are plain outer loops.
  static constexpr int columns = 0, chained = 1, rows = 2;
  using axis_values = std::array<index_t, max_rank + 3>;

  struct operand {
    int bytes;
    bool is_counter;
    bool gathered = false;
    index_t scratch_offset = 0;
    axis_values strides{};
  };

  // What differs between runs.
  struct arguments {
    const void* payload;
    index_t* at;  // each operand's address; a run changes them, and puts them back
    std::byte* scratch;
    bool stream = false;
    index_t prefetch = 0;
  };

  // Describe the loop by filling these in, innermost axis first and with the result last, then call arrange.
  int rank = 0;
  axis_values extents{};
  axis_set reduced = 0;
  static constexpr int inline_operands = 8;
  inline_vector<operand, inline_operands> operands;

  // A reduction `finishes` if the loop has all of its elements, and the last operand is its results. False if that
  // cannot be: it then needs states, and another loop nest.
  bool arrange(const kernel_table& kernels, const tuning& sizes, bool finishes);
  // The same for a map whose few columns lie at these offsets in each operand, whatever its strides say. False unless
  // they can be picked.
  using column_offsets = std::array<index_t, most_woven_columns>;
  bool arrange_uneven(const kernel_table& kernels, std::span<const column_offsets> offsets);

  index_t scratch_bytes() const { return scratch_bytes_; }
  // About what it holds, besides itself.
  std::size_t heap_bytes() const {
    return (operands.size() > inline_operands ? 2 * sizeof(operand) * operands.size() : 0) +
           picks_.capacity() * sizeof(pick);
  }
  const char* shape_name() const;

  void run(const arguments& given) const;

 private:
  class walk;

  bool reduces() const { return kernels_->map == nullptr; }
  const operand& result() const { return operands.end()[-1]; }
  bool continues(const operand& o, int inner, int outer) const {
    return o.strides[outer] == o.strides[inner] * extents[inner];
  }
  bool is_adjacent(const operand& o) const;
  int largest_axis(int from, bool only_reduced) const;

  void merge_axes(int first);
  void move_axis(int from, int to);
  void insert_unit_axis(int at);
  bool can_chain_over(int rows_axis) const;
  bool try_chain();
  bool try_flatten(const tuning& sizes);
  bool try_lanes_across_results();
  void arrange_copy();
  void choose_rows();
  void plan_gathers(const tuning& sizes);
  void drop_gathers();
  bool is_quicker_by_elements() const;
  bool try_finishing(const tuning& sizes);
  bool is_quicker_picked(double elements_a_turn) const;
  bool try_picks(std::span<const column_offsets> uneven = {});
  bool has_finished_short(const block& whole, layers all) const {
    return finishes_ && kernels_->finish_short != nullptr && kernels_->finish_short(whole, all);
  }
  void call(block& whole) const;

  const kernel_table* kernels_ = nullptr;
  void (*kernel_)(const block&) = nullptr;
  bool by_rows_ = false, narrow_ = false, gathers_ = false, in_cache_ = false;
  bool reuses_gathers_ = false;  // the outer loops go inside the loops over strips
  bool finishes_ = false;
  bool stacks_ = false;        // the axis after the rows is reduced too, and is gathered as more rows
  index_t leftover_runs_ = 0;  // of a chained axis that also gives the rows, when they do not divide it
  index_t strip_columns_ = 0, strip_runs_ = 1, strip_rows_ = 0;
  index_t scratch_bytes_ = 0;
  std::vector<pick> picks_;
};

}  // namespace etl_like::detail::cpu
