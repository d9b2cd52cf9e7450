// A product's tile starts as large as the cache allows, and shrinks until there are enough tiles for the threads.
#include "product_shape.hpp"

#include <algorithm>
#include <numeric>

namespace etl_like::detail::cpu {
namespace {

// Beyond the first few, a tile must be that many times the least task.
constexpr double few_tiles = 4, enough_tiles = 64;
constexpr index_t terms_a_lane = 4;        // the most that a tile with a whole axis may have, up to a panel
constexpr index_t terms_of_overhead = 32;  // storing a result and what follows it cost about this many terms
constexpr index_t panel_vectors = 4, most_panels = 3;
// One vector keeps half the register tile idle, so it is only for results that are far beyond any cache.
constexpr index_t least_vectors = 2, huge_tile_factor = 16;
// With no more rows than this, the packed operand streams from memory, and so is read in long runs.
constexpr index_t streaming_rows = 8;
// Partial sums pay for their merging from these depths, over product_depth.
constexpr index_t split_depth_factor = 3, streamed_split_divisor = 6;

index_t extent_over(const stage& s, axis_set axes) {
  index_t count = 1;
  for (int axis = 0; axis < s.rank; ++axis) count *= contains(axes, axis) ? s.extents[axis] : 1;
  return count;
}

class product_shaper {
 public:
  product_shaper(const graph& g, const tuning& sizes, int leader, axis_set whole)
      : g_(g),
        sizes_(sizes),
        leader_(leader),
        own_(g.stages[leader]),
        form_(g.form(leader)),
        whole_(whole | form_.uncut),
        size_(own_.type->result_bytes),
        vector_(std::max<index_t>(sizes.product_vector_bytes / size_, 1)) {
    form_.depth = std::max<index_t>(form_.depth, 1);
    // The side that may be cut is the one to measure in vectors.
    if ((form_.lanes & whole_) != 0 && (form_.rows & whole_) == 0 && own_.contracts())
      std::swap(form_.rows, form_.lanes);
    batch_axes_ = all_axes(own_.rank) & ~(own_.reduced | form_.rows | form_.lanes);
    const double tasks = multiplies_in(g, leader) / static_cast<double>(sizes.task_multiplies);
    wanted_ = static_cast<index_t>(std::bit_floor(static_cast<std::uint64_t>(
        std::clamp(std::max(std::min(tasks, few_tiles), tasks / few_tiles), 1.0, enough_tiles))));
  }

  tiling shape() {
    const index_t all_rows = std::min(extent_over(own_, form_.rows), form_.group),
                  results = std::max<index_t>(sizes_.product_tile_bytes / size_, 1);
    const index_t held_rows = extent_over(own_, form_.rows & whole_), panel = panel_vectors * vector_;
    const bool streams_lanes = all_rows <= streaming_rows && own_.contracts();
    const index_t least_lanes = streams_lanes ? std::max(sizes_.run_bytes / size_, vector_) : panel;
    // Each tile reads all of the other operand if an axis is kept whole, which only a shallow product can afford often.
    const index_t thinnest = whole_ == form_.uncut ? vector_ : std::clamp(form_.depth / terms_a_lane, vector_, panel);

    index_t lanes =
        std::clamp<index_t>(2 * sizes_.product_panel_bytes / size_ / form_.depth / panel, 1, most_panels) * panel;
    if (all_rows < results / lanes && (all_rows <= streaming_rows || form_.depth <= terms_of_overhead))
      lanes = results / all_rows;
    if (held_rows * lanes > results) {
      const bool is_huge = held_rows * least_vectors * vector_ > huge_tile_factor * results;
      lanes = std::max(results / held_rows / vector_, is_huge ? 1 : least_vectors) * vector_;
      lanes = std::max(lanes, thinnest);
    }
    lanes = lay(form_.lanes, lanes, vector_);
    const index_t row_multiple = std::max(vector_, form_.row_multiple);
    index_t rows = lay(form_.rows, std::max(results / lanes, vector_), row_multiple);
    index_t batch = lay(batch_axes_, results / (rows * lanes), 1);

    const auto shrink = [&](axis_set axes, index_t& count, index_t least, index_t multiple, index_t enough) {
      while (tiles() < enough && count > least) lay(axes, count = std::max(count / 2, least), multiple);
    };
    shrink(batch_axes_, batch, 1, 1, wanted_);
    shrink(form_.rows, rows, form_.group <= streaming_rows ? vector_ : panel, row_multiple, wanted_);
    shrink(form_.lanes, lanes, least_lanes, vector_, packs_strips() ? std::min(wanted_, sizes_.least_tiles) : wanted_);
    shrink(form_.rows, rows, least_vectors * vector_, row_multiple, wanted_);
    const index_t least_tiles = std::min(wanted_, sizes_.least_tiles);
    tile_[own_.rank - 1] = own_.contracts() ? split_depth(streams_lanes, least_tiles) : tile_[own_.rank - 1];
    if (!streams_lanes)
      shrink(form_.lanes, lanes, std::max(least_vectors * vector_, thinnest), vector_,
             whole_ != 0 ? wanted_ : least_tiles);
    shrink(form_.rows, rows, vector_, vector_, least_tiles);
    shrink(form_.lanes, lanes, streams_lanes ? least_lanes / panel_vectors : thinnest, vector_, least_tiles);

    // Rows are innermost, so that a thread's next tile finds the other operand packed.
    tiling t;
    t.leader = leader_;
    for (const axis_set side : {form_.rows, form_.lanes, batch_axes_, own_.reduced}) {
      for (const int axis : g_.order(leader_)) {
        if (contains(side, axis) && tile_[axis] < own_.extents[axis])
          t.axes.push_back({g_.label_of(leader_, axis), own_.extents[axis], tile_[axis]});
      }
    }
    return t;
  }

 private:
  // Each tile then copies its rows' terms, however few lanes it has.
  bool packs_strips() const {
    return own_.contracts() && std::ranges::any_of(g_.inputs(leader_), [&](const access& operand) {
             return form_.rows != 0 && operand.strides[std::countr_zero(form_.rows)] == operand.bytes;
           });
  }

  index_t tiles() const {
    index_t count = 1;
    for (int axis = 0; axis < own_.rank; ++axis) count *= ceil_divide(own_.extents[axis], tile_[axis]);
    return count;
  }

  // Gives the tile about `wanted` elements on these axes, innermost first, and if it can a multiple of `multiple`.
  // Returns how many it has.
  index_t lay(axis_set axes, index_t wanted, index_t multiple) {
    index_t held = extent_over(own_, axes & whole_);
    bool is_cut = false;
    for (const int axis : g_.order(leader_)) {
      if (!contains(axes & ~whole_, axis)) continue;
      const index_t extent = own_.extents[axis], most = is_cut ? 1 : std::max<index_t>(wanted / held, 1);
      // A little over is better than a second, tiny tile.
      index_t tile = ceil_divide(extent, ceil_divide(extent, most + most / 8));
      if (const index_t step = multiple / std::gcd(held, multiple); step <= 2 * most) tile = round_up(tile, step);
      tile_[axis] = is_cut ? 1 : std::min(tile, extent);
      is_cut |= tile_[axis] < extent;
      held *= tile_[axis];
    }
    return held;
  }

  // A few results with many terms each are shared by cutting the terms.
  index_t split_depth(bool streams_lanes, index_t least_tiles) const {
    const index_t least = streams_lanes ? ceil_divide(sizes_.product_depth, streamed_split_divisor)
                                        : sizes_.product_depth * split_depth_factor;
    const index_t parts = std::min(wanted_ / tiles(), form_.depth / least);
    return whole_ != 0 || 2 * tiles() > least_tiles || parts < 2 ? form_.depth : ceil_divide(form_.depth, parts);
  }

  const graph& g_;
  const tuning& sizes_;
  const int leader_;
  const stage& own_;
  product_form form_;
  const axis_set whole_;
  const index_t size_, vector_;
  axis_set batch_axes_;
  index_t wanted_;
  axis_array tile_ = own_.extents;
};

}  // namespace

// Reading an operand from memory takes as long as multiplying it by a whole vector.
double multiplies_in(const graph& g, int s) {
  const stage& own = g.stages[s];
  const product_form& form = g.form(s);
  const index_t thinnest = std::min({extent_over(own, form.rows), extent_over(own, form.lanes), form.group});
  const index_t lanes = cache_line / own.type->result_bytes;
  const double idle = std::max(1.0, static_cast<double>(lanes) / static_cast<double>(thinnest));
  return static_cast<double>(own.results) * (static_cast<double>(form.depth) * idle + terms_of_overhead);
}

tiling shape_product_tile(const graph& g, const tuning& sizes, int leader, axis_set whole) {
  if (g.stages[leader].elements > 0) return product_shaper(g, sizes, leader, whole).shape();
  tiling t;
  t.leader = leader;
  return t;
}

}  // namespace etl_like::detail::cpu
