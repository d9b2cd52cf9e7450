// Walks an arranged loop nest, gathering what the kernel cannot read in place.
#include <algorithm>

#include "../machine/copy.hpp"
#include "etl_like/simd/memory.hpp"
#include "loop_nest.hpp"

namespace etl_like::detail::cpu {

class loop_nest::walk {
 public:
  walk(const loop_nest& nest, const arguments& given)
      : n_(nest), given_(given), last_(nest.operands.size() - 1), held_(nest.gathers_ ? last_ : 0, {}) {
    given_.stream &= !nest.result().gathered;
  }

  void run() {
    if (n_.stacks_) {
      return each_outer(n_.rank - 1, [&] {
        for (index_t column = 0; column < n_.extents[columns]; column += n_.strip_columns_)
          run_stacked(column, std::min(n_.strip_columns_, n_.extents[columns] - column));
      });
    }
    if (n_.reuses_gathers_) return each_strip(n_.strip_rows_, [&](auto strip) { each_outer(n_.rank - 1, strip); });
    each_outer(n_.rank - 1, [&] {
      each_strip(n_.extents[rows], [](auto strip) { strip(); });
      if (n_.leftover_runs_ > 0) run_strip(0, 0, n_.extents[rows], n_.extents[columns], n_.leftover_runs_, 1);
    });
  }

 private:
  // What an operand's scratch memory holds.
  struct copied {
    block_operand from;
    index_t height, width;
    int bytes;
    bool changes_with_rows;  // so that one which does not is never left pointing at one which does

    bool operator==(const copied&) const = default;
  };

  template <class Visit>
  void each_outer(int axis, Visit visit) {
    if (axis <= (n_.stacks_ ? rows + 1 : rows)) return visit();
    const auto advance = [&](index_t steps) {
      for (int i = 0; i <= last_; ++i) given_.at[i] += steps * n_.operands[i].strides[axis];
    };
    for (index_t i = 0; i < n_.extents[axis]; ++i, advance(1)) each_outer(axis - 1, visit);
    advance(-n_.extents[axis]);
  }

  template <class Visit>
  void each_strip(index_t most_rows, Visit visit) {
    for (index_t run = 0; run < n_.extents[chained]; run += n_.strip_runs_) {
      for (index_t column = 0; column < n_.extents[columns]; column += n_.strip_columns_) {
        for (index_t row = 0; row < n_.extents[rows]; row += most_rows) {
          visit([&] {
            run_strip(column, run, row, std::min(n_.strip_columns_, n_.extents[columns] - column),
                      std::min(n_.strip_runs_, n_.extents[chained] - run), std::min(most_rows, n_.extents[rows] - row));
          });
        }
      }
    }
  }

  block_operand scratch_of(int i, index_t row_length) const {
    const operand& o = n_.operands[i];
    return {as_address(given_.scratch) + o.scratch_offset, row_length * o.bytes, o.bytes};
  }

  // Copies operand i to its scratch memory, unless that or an earlier operand's holds it already. Returns the address.
  index_t gather(int i, index_t row_step, const block_operand& from, index_t height, index_t width) {
    const copied wanted{from, height, width, n_.operands[i].bytes, n_.operands[i].strides[rows] != 0};
    for (int earlier = 0; earlier <= i; ++earlier) {
      if (held_[earlier] == wanted) return scratch_of(earlier, 0).at;
    }
    held_[i] = wanted;
    copy_block({scratch_of(i, 0).at, row_step, wanted.bytes}, from, height, width, wanted.bytes);
    return scratch_of(i, 0).at;
  }

  void call_kernel(const block_operand* blocks, index_t height, index_t width) {
    block whole{given_.payload, blocks, blocks[last_], height, width, given_.stream, std::exchange(given_.prefetch, 0)};
    n_.call(whole);
  }

  void run_stacked(index_t column, index_t width) {
    inline_vector<block_operand, 16> seen;
    for (int i = 0; const operand& o : n_.operands) {
      const block_operand home{given_.at[i] + column * o.strides[columns], o.strides[rows], o.strides[columns]};
      const block_operand stacked = scratch_of(i++, width);
      for (index_t layer = 0; o.gathered && layer < n_.extents[rows + 1]; ++layer) {
        copy_block(stacked.from(layer * n_.extents[rows], 0),
                   {home.at + layer * o.strides[rows + 1], home.row_step, home.column_step}, n_.extents[rows], width,
                   o.bytes);
      }
      seen.push_back(o.gathered ? stacked : home);
    }
    call_kernel(seen.data(), n_.extents[rows] * n_.extents[rows + 1], width);
  }

  // `height` rows, each of `runs` runs of `width` columns, from this corner.
  void run_strip(index_t column, index_t run, index_t row, index_t width, index_t runs, index_t height) {
    const index_t length = width * runs;
    inline_vector<block_operand, 16> homes;
    for (int i = 0; const operand& o : n_.operands) {
      *homes.extend() = {
          given_.at[i++] + column * o.strides[columns] + run * o.strides[chained] + row * o.strides[rows],
          o.strides[rows], o.strides[columns]};
    }
    if (!n_.gathers_) return call_kernel(homes.data(), height, length);

    // One row of an operand, as a block of its runs.
    const auto runs_of = [&](int i) {
      return block_operand{homes[i].at, n_.operands[i].strides[chained], homes[i].column_step};
    };
    inline_vector<block_operand, 16> seen = homes;
    for (int i = 0; i <= last_; ++i) {
      if (!n_.operands[i].gathered) continue;
      seen[i] = scratch_of(i, homes[i].row_step == 0 ? 0 : length);
      if (i < last_ && homes[i].row_step == 0)
        seen[i].at = gather(i, width * n_.operands[i].bytes, runs_of(i), runs, width);
    }
    const bool own_states = n_.reduces() && n_.result().gathered;
    if (own_states) n_.kernels_->start(given_.payload, to_pointer(seen[last_].at), length);

    for (index_t top = 0; top < height; top += n_.strip_rows_) {
      const index_t count = std::min(n_.strip_rows_, height - top);
      for (int i = 0; i <= last_; ++i) {
        if (!n_.operands[i].gathered) seen[i] = homes[i];
        if (n_.operands[i].gathered && i < last_ && homes[i].row_step != 0)
          seen[i].at = gather(i, seen[i].row_step, homes[i], count, width);
      }
      call_kernel(seen.data(), count, length);
      if (n_.result().gathered && !n_.reduces()) copy_block(homes[last_], seen[last_], count, width, n_.result().bytes);
      for (block_operand& home : homes) home.at += count * home.row_step;
    }
    if (own_states) merge_states(scratch_of(last_, width), runs_of(last_), runs, width);
  }

  void merge_states(block_operand from, block_operand to, index_t runs, index_t width) const {
    // Neighbouring merges should be independent, so a reduced axis goes outside.
    if (to.column_step == 0) {
      std::swap(from.row_step, from.column_step);
      std::swap(to.row_step, to.column_step);
      std::swap(runs, width);
    }
    n_.kernels_->merge({given_.payload, &from, to, runs, width, false, 0});
  }

  const loop_nest& n_;
  arguments given_;
  int last_;
  inline_vector<copied, 16> held_;
};

// A row is streamed from its first whole cache line.
void loop_nest::call(block& whole) const {
  constexpr index_t least_streamed_row = 8192;  // bytes; each end of a row waits for its line
  if (has_finished_short(whole, {1, nullptr})) return;
  whole.in_cache = in_cache_, whole.finishes = finishes_, whole.picks = picks_.data();
  if (!whole.stream || (whole.result.at | whole.result.row_step) % cache_line == 0) return kernel_(whole);
  const index_t bytes = result().bytes;
  block part = whole;
  part.stream = false;
  if (whole.columns * bytes < least_streamed_row || (whole.result.at | whole.result.row_step) % bytes != 0 ||
      kernel_ != kernels_->map)
    return kernel_(part);
  inline_vector<block_operand, 16> moved(operands.size(), {});
  part.operands = moved.data();
  part.rows = 1;
  for (index_t row = 0; row < whole.rows; ++row) {
    const index_t head = -whole.result.from(row, 0).at & (cache_line - 1);
    for (const bool is_body : {false, true}) {
      for (int i = 0; i < moved.size(); ++i) moved[i] = whole.operands[i].from(row, is_body ? head / bytes : 0);
      part.result = moved.back();
      part.columns = is_body ? whole.columns - head / bytes : head / bytes;
      part.stream = is_body;
      if (part.columns > 0) kernel_(part);
    }
  }
}

void loop_nest::run(const arguments& given) const {
  constexpr int layer_axis = rows + 1;
  if (gathers_ || stacks_ || rank > layer_axis + 1 || extents[chained] > 1) {
    walk(*this, given).run();
  } else {
    inline_vector<block_operand, 16> all;
    inline_vector<index_t, 16> steps;
    for (int i = 0; const operand& o : operands) {
      *all.extend() = {given.at[i++], o.strides[rows], o.strides[columns]};
      steps.push_back(o.strides[layer_axis]);
    }
    const block_operand to{given.at[operands.size() - 1], result().strides[rows], result().strides[columns]};
    block whole{given.payload, all.data(), to, extents[rows], extents[columns], given.stream, given.prefetch};
    index_t left = rank > layer_axis ? extents[layer_axis] : 1;
    if (left > 1 && has_finished_short(whole, {left, steps.data()})) return;
    for (call(whole); --left > 0; call(whole)) {
      for (int i = 0; i < all.size(); ++i) all[i].at += steps[i];
      whole.result.at += steps.back();
      whole.prefetch = 0;
    }
  }
  if (given.stream) simd::end_streaming();
}

}  // namespace etl_like::detail::cpu
