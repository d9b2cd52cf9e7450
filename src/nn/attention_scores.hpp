// What attention's two passes share: a block of queries, and its scores against a block of keys.
#pragma once

#include <algorithm>

#include "../product/jobs.hpp"
#include "etl_like/nn/attention_plan.hpp"

namespace etl_like::detail::cpu {

// The matrix of `x` [..., heads, rows, columns] at this head and row-major place in the batch of `shape`.
matrix matrix_of(const erased_array& x, extents_ref shape, index_t place, index_t head);

// How queries are dealt into blocks. If they are few, a block takes those of several heads that share their keys.
struct query_blocks {
  query_blocks(const attention_plan& plan, extents_ref result_shape, const tuning& sizes);

  index_t batch, group;          // `group` heads share a key head
  index_t queries, heads, keys;  // the most in a block
  index_t per_key_head;          // blocks
  double multiplies;

  index_t rows() const { return queries * heads; }
};

// Its rows are its queries, head after head.
template <class T>
class query_block {
 public:
  static constexpr index_t size = sizeof(T);

  query_block(const attention_plan& plan, const query_blocks& blocks, const attention_operands& in, extents_ref shape,
              index_t key_head, index_t number, multiplier& engine);

  // Scratch memory with adjacent rows, and with room for whole vectors on each.
  matrix take_scratch(index_t height, index_t width) {
    const matrix taken{next_scratch_, pitch(width), size, dtype_of<T>};
    next_scratch_ += height * taken.row;
    return taken;
  }
  // The odd count of lines keeps rows from evicting each other.
  static index_t pitch(index_t width) { return (ceil_divide(width * size, cache_line) | 1) * cache_line; }
  static T* row_of(const matrix& x, index_t row) { return reinterpret_cast<T*>(to_pointer(x.from(row, 0).at)); }

  // Makes room for the caller's own scratch, and copies the scaled queries.
  void start(index_t more_bytes);

  // Between the block's rows of `x` [..., heads, queries, width] and scratch.
  void read_rows(const matrix& to, const erased_array& x) const;
  void write_rows(const erased_array& x, const matrix& from) const;

  // Whether some query may see one of these keys.
  bool sees(index_t first, index_t count) const;
  // With minus infinity for what is hidden.
  void score(const matrix& to, index_t first, index_t count) const;
  // Gives masked_weight to those of a row's keys that are masked.
  void mark_masked(T* weights, index_t row, index_t first, index_t count) const;
  // Applies dropout to a row's weights of these keys, or to their gradients.
  void drop(T* values, index_t row, index_t first, index_t count) const;

  index_t rows, keys;  // no query sees a key from `keys` on
  matrix q{}, k, v;

 private:
  matrix mask_of(index_t head) const {
    return in_.mask ? matrix_of(*in_.mask, shape_, place_, first_head_ + head).from(top_, 0) : matrix{};
  }
  void mask_row(T* scores, const matrix& mask, index_t query, index_t first, index_t count) const;
  void apply_mask(T* scores, const matrix& mask, index_t count) const;

  const attention_plan& plan_;
  const query_blocks& blocks_;
  const attention_operands& in_;
  extents_ref shape_;
  multiplier& engine_;
  index_t place_, first_head_, heads_, top_, queries_;
  index_t next_scratch_ = 0;
  matrix widened_mask_{};
};

extern template class query_block<float>;
extern template class query_block<double>;

}  // namespace etl_like::detail::cpu
