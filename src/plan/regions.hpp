// The one rule for neighbourhoods: which box of its operands a box of a stage needs.
#pragma once

#include <vector>

#include "dependence.hpp"

namespace etl_like::detail {

// The indices first, first + step, ... of one axis.
struct index_range {
  index_t first = 0, count = 1, step = 0;

  index_t last() const { return first + (count - 1) * step; }
  index_t steps_in(index_t distance) const { return step <= 1 ? distance * step : distance / step; }
  bool operator==(const index_range&) const = default;
};

// Some indices of a stage.
struct box {
  std::array<index_range, max_rank> axes{};

  static box whole(extents_ref extents);

  index_range& operator[](int axis) { return axes[axis]; }
  const index_range& operator[](int axis) const { return axes[axis]; }
  double size() const;
  bool contains(const box& other) const;
  // The least box that contains both.
  box with(const box& other) const;
  bool operator==(const box&) const = default;
};

// The least range that has every value of a counter in the box.
index_range values_of(const access& counter, const box& part);
// The box of a producer that a box of its reader takes.
box box_read(std::span<const access> indices, const box& part);
// What a stage loops over for a box of its results: a reduction needs its reduced axes whole.
box loop_box(const stage& s, box results);

// Boxes like this one are needed, once for each of `times` tiles. Only tiles of one `walk` can share a box.
struct need {
  box part;
  double times = 1;
  index_t walk = 0;

  double elements() const { return times * part.size(); }
};

// Adds a need, as one box with any others if that is no more to compute.
void add_need(std::vector<need>& needs, need added);

// What a stage asks one operand's producer to loop over, on average over its tiles. A map asks for the same indices,
// moved as the operand moves them, so a slice shifts the box and a window grows it. A join asks each part for its
// share.
class operand_rule {
 public:
  // The stage must not need the producer anywhere, as a take does its table. `start` is from starts_of_parts.
  operand_rule(const program& p, const stage& s, int operand, index_t start, const stage& producer);

  // False if the stage runs on from one row of the producer into the next, so that no box is small.
  bool has_boxes() const { return indices_.has_value(); }
  need operator()(need own) const;

 private:
  const stage &stage_, &producer_;
  extents_ref extents_;
  index_t start_;
  std::optional<index_map> indices_;
};

// Where each operand of a join starts along its axis. Zeros for another stage.
std::vector<index_t> starts_of_parts(const program& p, const stage& s);

// The need of a stage that is cut into tiles of these extents. The box lies far from every edge and diagonal, so
// that two reads meet in it only if they meet in most tiles.
need typical_tile(const stage& s, const axis_array& tile, index_t walk);

}  // namespace etl_like::detail
