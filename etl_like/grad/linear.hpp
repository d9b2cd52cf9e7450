// The stages that gradients choose at run time, since types do not tell what was broadcast or what a view did.
#pragma once

#include <vector>

#include "etl_like/plan/program.hpp"

namespace etl_like::detail {

// Of one element type, and with payloads whose bytes are all 0.
struct linear_stages {
  const stage_type &zero, &add, &sum;
};

// As `reindexing` describes it.
struct untyped_reindexing {
  extents_ref start, shape, step;
  std::span<const int> source;
};

// Pushes the sum of these terms, in this shape.
using bind_total = void (*)(program&, const buffer& terms, extents_ref shape);

// A term that is only the gradient of a view, laid out as the view's source is.
struct passage {
  buffer terms;  // the view's own
  bind_total bind;
  untyped_reindexing view;  // of a reshape, only the shape
  bool is_reshape;
};

// A node that adds to a gradient. It may be larger than the gradient, along the axes that the forward pass broadcast.
struct term {
  const void* type;
  buffer node;
  inline_vector<index_t, max_rank> extents;
  passage (*as_passage)(const buffer& node) = nullptr;

  extents_ref shape() const { return {extents.data(), static_cast<std::size_t>(extents.size())}; }
};

// Adds up the operands that are pushed for a gradient's terms.
class accumulator {
 public:
  accumulator(program& p, const linear_stages& stages, extents_ref shape, std::span<const term> terms = {});

  program& target() const { return p_; }

  // The first term of one of these types that has not been taken, or null.
  const term* next(std::span<const void* const> types) const;
  // Takes a term of this type, if there is one that is shaped as `like` is.
  const term* take(const void* type, const term& like);

  // The axes over which a term of this shape is summed.
  axis_set excess(extents_ref shape) const;
  // Adds the last operand, which has this shape, or has been summed already.
  void add(extents_ref shape);
  void add_summed();
  // Leaves the total as the last operand.
  void finish();

 private:
  program& p_;
  const linear_stages& stages_;
  extents_ref shape_;
  std::span<const term> terms_;
  std::vector<bool> taken_;
  bool has_total_ = false;
};

// Replaces the last operand, the gradient of a view, by the gradient of its source, which has this shape.
void unindex(program& p, const linear_stages& stages, const untyped_reindexing& view, extents_ref shape);

// Replaces the last operand, which has this shape and starts at index `first` of an axis, by its sum over the periods.
void fold_periods(program& p, const linear_stages& stages, extents_ref shape, int axis, index_t first, index_t period);

}  // namespace etl_like::detail
