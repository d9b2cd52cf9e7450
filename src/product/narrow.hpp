// What the multiplier takes to multiply by a narrow weight.
#pragma once

#include "etl_like/narrow/layout.hpp"
#include "multiplier.hpp"

namespace etl_like::detail::cpu {

// c[rows, outputs] = x[rows, terms] · the transpose of the weight's outputs from `first` on, in float.
struct narrow_matrices {
  narrow_matrix weight;
  index_t first, outputs, rows;
  matrix x, c;
};

// The weight as floats, [outputs, terms from `first_term` on].
class widened_weight final : public panel_source {
 public:
  widened_weight(const narrow_matrix& weight, index_t first_term, const tuning& sizes)
      : weight_(weight), first_term_(first_term), sizes_(sizes) {}

  void pack(const product_kernels& kernels, const matrix& to, index_t top, index_t depth, index_t left,
            index_t width) override;

 private:
  narrow_matrix weight_;
  index_t first_term_;
  const tuning& sizes_;
};

}  // namespace etl_like::detail::cpu
