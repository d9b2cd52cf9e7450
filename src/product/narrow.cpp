// Products with a narrow weight: the other operand is rounded into the multiplier's panels, and the weight is read as
// it lies.
#include "narrow.hpp"

#include <algorithm>

#include "../machine/processor.hpp"
#include "etl_like/narrow/tiles.hpp"
#include "narrow_kernels.hpp"

namespace etl_like::detail::cpu {

extern template struct compiled_narrow<16>;
extern template struct compiled_narrow<32>;
extern template struct compiled_narrow<64>;

namespace {

constexpr index_t float_bytes = sizeof(float);
// What goes through scratch memory stays in the first cache.
constexpr index_t gathered_rows = 32, gathered_terms = 288, staged_outputs = 64, staged_rows = 96;

const narrow_kernels& narrow_kernels_for(narrow_format format, const tuning& sizes) {
  return with_widest<compiled_narrow>(sizes.register_bytes, [&]<int Bytes>(compiled_narrow<Bytes>) -> const auto& {
    const dot_instructions has = sizes.uses_dot_instructions ? dot_instructions_on(Bytes) : dot_instructions{};
    return compiled_narrow<Bytes>::table(format, format == narrow_format::brain_floats ? has.bfloat16s : has.bytes);
  });
}

matrix floats_at(index_t at, index_t row) { return {at, row * float_bytes, float_bytes, dtype::float32}; }

// The transpose of a matrix in memory, as a source.
class strided_source final : public panel_source {
 public:
  explicit strided_source(const matrix& x) : x_(x.transposed()) {}

  void pack(const product_kernels& kernels, const matrix& to, index_t top, index_t depth, index_t left,
            index_t width) override {
    kernels.pack(to, x_.from(top, left), depth, width);
  }

 private:
  matrix x_;
};

// Calls visit(x, result, rows) for each run of a tile's rows that lie at equal steps in both. x has whole rows.
template <class Visit>
void each_run_of_rows(int rank, const product_tile& tile, const Visit& visit) {
  const access &x = tile.operands[0], &c = tile.result;
  matrix from{x.origin, 0, x.strides[0], dtype::float32}, to{c.origin, 0, c.strides[0], dtype::float32};
  index_t rows = 1, runs = 1;
  int outer = rank;  // the first axis that is no part of a run
  for (int axis = 1; axis < rank; ++axis) {
    from.at += tile.start[axis] * x.strides[axis];
    if (tile.extents[axis] == 1) continue;
    if (rows == 1) from.row = x.strides[axis], to.row = c.strides[axis];
    if (x.strides[axis] != rows * from.row || c.strides[axis] != rows * to.row) outer = std::min(outer, axis);
    (axis < outer ? rows : runs) *= tile.extents[axis];
  }
  if (tile.extents[0] == 1) to.column = float_bytes;
  for (index_t run = 0; run < runs; ++run) {
    matrix own = from, result = to;
    index_t rest = run;
    for (int axis = outer; axis < rank; rest /= tile.extents[axis++]) {
      own.at += rest % tile.extents[axis] * x.strides[axis];
      result.at += rest % tile.extents[axis] * c.strides[axis];
    }
    visit(own, result, rows);
  }
}

}  // namespace

void widened_weight::pack(const product_kernels& kernels, const matrix& to, index_t top, index_t depth, index_t left,
                          index_t width) {
  constexpr index_t most_terms = 64;
  alignas(cache_line) float square[most_terms + block_terms][panel_outputs];
  const auto widen = narrow_kernels_for(weight_.format, sizes_).widen;
  for (index_t output = top, count = 0; output < top + depth; output += count) {
    count = std::min(panel_outputs - output % panel_outputs, top + depth - output);
    for (index_t done = 0; done < width; done += most_terms) {
      const index_t term = first_term_ + left + done, terms = std::min(most_terms, width - done);
      for (index_t row = 0; row < term % block_terms + terms; row += block_terms)
        widen(square[row], weight_, output / panel_outputs, (term + row) / block_terms);
      const index_t corner = as_address(&square[term % block_terms][output % panel_outputs]);
      kernels.pack(to.from(output - top, done), floats_at(corner, panel_outputs).transposed(), count, terms);
    }
  }
}

class multiplier::narrow_walk {
 public:
  narrow_walk(multiplier& owner, const narrow_matrices& p, panel_source* source)
      : owner_(owner),
        p_(p),
        source_(source),
        narrow_(narrow_kernels_for(p.weight.format, owner.sizes_)),
        floats_(owner.kernels(dtype::float32)),
        scratch_(owner.strip_.at_least(gathered_rows * gathered_terms * float_bytes)),
        row_bytes_(((ceil_divide(p.weight.blocks() * narrow_.rounded_bytes, cache_line) + 1) | 1) * cache_line) {}

  void run() {
    const index_t most = std::max<index_t>(2 * owner_.sizes_.product_panel_bytes / row_bytes_, 1);
    const index_t height = round_up(ceil_divide(p_.rows, ceil_divide(p_.rows, most)), panel_outputs);
    const packed_operand whole{p_.x, p_.rows, p_.weight.terms, false, false};
    const bool is_rounded = std::exchange(owner_.kept_, {}) == whole;
    const rounded_rows x{owner_.panels_.at_least(height * row_bytes_), row_bytes_};
    for (index_t top = 0; top < p_.rows; top += height) {
      const index_t rows = std::min(height, p_.rows - top);
      if (!is_rounded && p_.weight.terms > 0) round(x, top, rows);
      multiply(x, p_.c.from(top, 0), rows);
    }
    if (height >= p_.rows) owner_.kept_ = whole;
  }

 private:
  void round(const rounded_rows& to, index_t top, index_t rows) const {
    const index_t terms = p_.weight.terms;
    if (source_ == nullptr && (p_.x.column == float_bytes || p_.x.row == float_bytes))
      return narrow_.round(to, p_.x.from(top, 0), rows, terms);
    strided_source strided(p_.x);
    const matrix gathered = floats_at(scratch_, gathered_rows);
    for (index_t row = 0; row < rows; row += gathered_rows) {
      const index_t width = std::min(gathered_rows, rows - row);
      for (index_t term = 0; term < terms; term += gathered_terms) {
        const index_t depth = std::min(gathered_terms, terms - term);
        (source_ != nullptr ? *source_ : strided).pack(floats_, gathered, term, depth, top + row, width);
        narrow_.round({to.at + row * to.row + term / block_terms * narrow_.rounded_bytes, to.row},
                      gathered.transposed(), round_up(width, floats_.lanes), depth);
      }
    }
  }

  // Whole panels go straight to a result whose rows are adjacent.
  void multiply(const rounded_rows& x, const matrix& c, index_t rows) const {
    const index_t end = p_.first + p_.outputs;
    for (index_t output = p_.first, count = 0; output < end; output += count) {
      const index_t panel = output / panel_outputs, skipped = output % panel_outputs;
      const matrix to = c.from(0, output - p_.first);
      count = c.column == float_bytes && skipped == 0 ? (end - output) / panel_outputs * panel_outputs : 0;
      if (count > 0) {
        narrow_.multiply({p_.weight, panel, count / panel_outputs, rows, x, to.at, to.row});
        continue;
      }
      count = std::min(staged_outputs - skipped, end - output);
      const matrix staged = floats_at(scratch_, staged_outputs);
      for (index_t top = 0; top < rows; top += staged_rows) {
        const index_t height = std::min(staged_rows, rows - top);
        narrow_.multiply({p_.weight,
                          panel,
                          ceil_divide(skipped + count, panel_outputs),
                          height,
                          {x.at + top * x.row, x.row},
                          staged.at,
                          staged.row});
        floats_.unpack(to.from(top, 0), staged.from(0, skipped), height, count, false);
      }
    }
  }

  multiplier& owner_;
  const narrow_matrices& p_;
  panel_source* source_;
  const narrow_kernels& narrow_;
  const product_kernels& floats_;
  const index_t scratch_;
  const index_t row_bytes_;  // an odd number of cache lines, so that a tile's rows do not evict each other
};

void multiplier::multiply(const narrow_matrices& p, panel_source* x) { narrow_walk(*this, p, x).run(); }

void multiply_to_outputs(const narrow_matrix& weight, int rank, const product_tile& tile, multiplier& engine) {
  each_run_of_rows(rank, tile, [&](matrix x, const matrix& c, index_t rows) {
    if (weight.terms == 1) x.column = float_bytes;
    engine.multiply(narrow_matrices{weight, tile.start[0], tile.extents[0], rows, x, c}, nullptr);
  });
}

void multiply_to_terms(const narrow_matrix& weight, int rank, const product_tile& tile, multiplier& engine) {
  widened_weight source(weight, tile.start[0], engine.sizes());
  each_run_of_rows(rank, tile, [&](const matrix& x, const matrix& c, index_t rows) {
    const matrix columns{as_address(weight.data), tile.start[0], 0, dtype::float32};
    engine.multiply(matrices{rows, tile.extents[0], weight.outputs, x, columns, c}, source, tile.times);
  });
}

}  // namespace etl_like::detail::cpu
