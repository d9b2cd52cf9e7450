// A tile grows from the innermost axis, then along whatever axis a column reduction or a transposed operand needs.
#include "tile_shape.hpp"

#include <algorithm>

#include "product_shape.hpp"

namespace etl_like::detail::cpu {
namespace {

constexpr index_t whole_vectors = 32;
constexpr index_t depths_in_a_long_row = 4;  // a reduced row this many times column_depth needs no more depth
constexpr index_t most_overshoot = 4;        // an axis up to this many times the depth wanted may be left whole,
constexpr index_t least_runs_left = 8;       // if the other axes hold this many runs
constexpr double cycles_an_element = 12;     // of the typical stage by which task_elements is set
constexpr int least_cost = 2;                // of just reading what is too large for a core's own cache
constexpr double least_tasks = 8;            // for few elements, if they are costly enough
constexpr index_t least_partials = 4;        // so that even a reduction with many results is shared
constexpr index_t elements_a_state = 1024;   // otherwise each partial state must stand for this many

// At least about `wanted`, in even tiles that are whole vectors. Three would share badly between two or four threads.
index_t even_tile(index_t extent, index_t wanted) {
  if (wanted >= extent) return extent;
  if (wanted < whole_vectors) {
    const auto power = static_cast<index_t>(std::bit_ceil(static_cast<std::uint64_t>(wanted)));
    return ceil_divide(extent, power) == 3 ? ceil_divide(extent, 4) : std::min(extent, power);
  }
  return std::min(extent, round_up(ceil_divide(extent, ceil_divide(extent, wanted)), whole_vectors));
}

class tile_builder {
 public:
  tile_builder(const graph& g, const tile_request& request, std::span<const bool> pending)
      : g_(g), request_(request), leader_(g.stages[request.leader]), pending_(pending) {}

  axis_array build() {
    for (int axis = 0; axis < leader_.rank; ++axis)
      tile_[axis] = contains(request_.whole, axis) ? leader_.extents[axis] : 1;
    keep_windows_whole();
    const int across = transposed_axis();
    if (across >= 0) {
      // Squares small enough that the lines of both operands stay in cache.
      widen(across, std::max<index_t>(request_.depth, 2));
      grow(request_.elements, 1);
    } else {
      grow(1, request_.run);
      for_each_peer([&](int s) { deepen(s); });
      grow(request_.elements, request_.run);
    }
    return tile_;
  }

 private:
  // The pending stages with the leader's axes.
  template <class Visit>
  void for_each_peer(Visit visit) const {
    for (int s = 0; s < g_.stages.size(); ++s) {
      const auto shared = [&](int axis) { return g_.axis_of(request_.leader, g_.label_of(s, axis)) >= 0; };
      if (pending_[s] && !g_.stages[s].is_product() && g_.stages[s].elements == leader_.elements &&
          std::ranges::all_of(g_.order(s), shared))
        visit(s);
    }
  }

  // A short sum of the leader's results, as of a window's rows, would have as many partial states as results.
  void keep_windows_whole() {
    for (int s = request_.leader + 1; s < g_.stages.size(); ++s) {
      const stage& own = g_.stages[s];
      if (!pending_[s] || own.is_product() || own.elements > leader_.results || !leader_.reduces() ||
          own.results <= request_.elements || own.elements / most_finished_rows > own.results)
        continue;
      for (const int axis : g_.order(s)) {
        if (const int shared = leader_axis(s, axis); shared >= 0 && contains(own.reduced, axis))
          tile_[shared] = leader_.extents[shared];
      }
    }
  }

  int leader_axis(int s, int axis) const { return g_.axis_of(request_.leader, g_.label_of(s, axis)); }

  void widen(int axis, index_t wanted) {
    tile_[axis] = std::max(tile_[axis], even_tile(leader_.extents[axis], wanted));
  }

  void grow(index_t elements, index_t run) {
    index_t adjacent = 1;
    for (const int axis : g_.order(request_.leader)) {
      index_t others = 1;
      for (const int other : g_.order(request_.leader)) others *= other == axis ? 1 : tile_[other];
      widen(axis, std::max(ceil_divide(elements, others), ceil_divide(run, adjacent)));
      if (tile_[axis] < leader_.extents[axis]) return;
      adjacent *= tile_[axis];
    }
  }

  // Merging a state costs as much as many elements, so each visit to it should bring a few dozen.
  void deepen(int s) {
    const auto axes = g_.order(s);
    const auto is_reduced = [&](int own) { return contains(g_.stages[s].reduced, own); };
    auto own = axes.begin();
    index_t row = 1;
    for (; own != axes.end() && is_reduced(*own); ++own) row *= tile_[leader_axis(s, *own)];
    // A long row is deep enough, and wants only others to be read beside it as streams. A short one is chained into
    // the lanes, so it adds no depth.
    index_t wanted = row >= depths_in_a_long_row * request_.depth ? streams : request_.depth;
    for (; own != axes.end() && wanted > 1; ++own) {
      if (!is_reduced(*own)) continue;
      const int axis = leader_axis(s, *own);
      const index_t extent = leader_.extents[axis];
      // Leaving a shallow axis whole spares partial states, if enough tiles remain.
      widen(axis, extent <= most_overshoot * wanted && leader_.elements / extent >= least_runs_left * request_.run
                      ? extent
                      : wanted);
      wanted = ceil_divide(wanted, tile_[axis]);
    }
  }

  // The axis along which a full-sized operand is adjacent, if that is not the innermost one.
  int transposed_axis() const {
    int found = -1;
    for_each_peer([&](int s) {
      for (const access& operand : g_.inputs(s)) {
        const auto axes = g_.order(s);
        if (operand.producer != access::memory || axes.empty()) continue;
        if (std::ranges::any_of(axes, [&](int axis) { return operand.strides[axis] == 0; })) continue;
        const int axis =
            leader_axis(s, std::ranges::min(axes, {}, [&](int a) { return std::abs(operand.strides[a]); }));
        if (axis != g_.order(request_.leader).front()) found = axis;
      }
    });
    return found;
  }

  const graph& g_;
  const tile_request& request_;
  const stage& leader_;
  std::span<const bool> pending_;
  axis_array tile_{};
};

bool reduces_along(const graph& g, int s, const tiled_axis& axis) {
  const int own = g.axis_of(s, axis.name);
  return own >= 0 && contains(g.stages[s].reduced, own);
}

// The work of the members that are not products, in elements of a typical stage. A register holds fewer wide elements.
double typical_elements(const graph& g, const tiling& t) {
  double cycles = 0;
  for (const int s : t.members) {
    const stage& own = g.stages[s];
    if (own.is_product()) continue;
    int bytes = own.reduces() ? 0 : own.type->result_bytes;
    for (const access& operand : g.inputs(s)) bytes = std::max(bytes, operand.bytes);
    cycles += static_cast<double>(own.elements) * (std::max(own.type->cost, least_cost) + g.region_cycles(s)) *
              std::max(bytes / 4, 1);
  }
  return cycles / cycles_an_element;
}

}  // namespace

tiling shape_tile(const graph& g, const tile_request& request, std::span<const bool> pending) {
  tiling t;
  t.leader = request.leader;
  const stage& leader = g.stages[request.leader];
  if (leader.elements <= request.elements) return t;
  const axis_array tile = tile_builder(g, request, pending).build();
  for (const int axis : g.order(request.leader)) {
    if (tile[axis] < leader.extents[axis])
      t.axes.push_back({g.label_of(request.leader, axis), leader.extents[axis], tile[axis]});
  }
  return t;
}

tiling cut_into(const graph& g, const tiling& t, int axis, index_t tiles) {
  const stage& leader = g.stages[t.leader];
  axis_array tile = t.tile_extents(g, t.leader);
  const index_t wanted = ceil_divide(leader.extents[axis], tiles);
  const bool is_lanes = axis == g.order(t.leader).front() || wanted >= whole_vectors * whole_vectors;
  tile[axis] = round_up(wanted, is_lanes ? whole_vectors : 1);
  tiling other = t;
  other.axes.truncate(0);
  for (const int own : g.order(t.leader)) {
    if (tile[own] < leader.extents[own])
      other.axes.push_back({g.label_of(t.leader, own), leader.extents[own], tile[own]});
  }
  return other;
}

index_t run_of(const graph& g, const tiling& t) {
  const axis_array tile = t.tile_extents(g, t.leader);
  index_t run = 1;
  for (const int axis : g.order(t.leader)) {
    run *= tile[axis];
    if (tile[axis] < g.stages[t.leader].extents[axis]) break;
  }
  return run;
}

// Waking a thread, and moving operands and results between caches, can take 10 microseconds.
bool is_worth_threads(const graph& g, const tuning& sizes, const tiling& t) {
  double multiplies = 0;
  for (const int s : t.members) multiplies += g.stages[s].is_product() ? multiplies_in(g, s) : 0;
  return typical_elements(g, t) >= static_cast<double>(sizes.task_elements) ||
         multiplies >= 2 * static_cast<double>(sizes.task_multiplies);
}

// Kept axes are shared first, since sharing a reduced one multiplies the partial states.
void share_among_tasks(const graph& g, const tuning& sizes, tiling& t) {
  const index_t elements = g.stages[t.leader].elements;
  if (!is_worth_threads(g, sizes, t)) return;
  const index_t work = std::min(elements / sizes.task_elements, sizes.most_tasks) * t.members.size();
  const auto costly = static_cast<index_t>(
      std::min(2 * typical_elements(g, t) / static_cast<double>(sizes.task_elements), least_tasks));
  const index_t wanted =
      g.stages[t.leader].is_product()
          ? sizes.most_tasks
          : std::clamp<index_t>(std::max({work / 2, elements / sizes.task_elements, costly}), 1, sizes.most_tasks);
  for (const bool reduced : {false, true}) {
    for (int i = t.axes.size(); i-- > 0;) {
      tiled_axis& axis = t.axes[i];
      index_t parts = std::min(axis.tiles(), ceil_divide(wanted, t.tasks()));
      bool is_reduced = false;
      for (const int s : t.members) {
        if (!reduces_along(g, s, axis)) continue;
        is_reduced = true;
        parts = std::min(parts, std::max<index_t>(least_partials, elements / elements_a_state / g.stages[s].results) /
                                    t.partials(g, s));
      }
      if (is_reduced == reduced) axis.parts = std::max<index_t>(parts, 1);
    }
  }
}

bool tiling::has(int s) const { return std::ranges::find(members, s) != members.end(); }

index_t tiling::tiles() const {
  index_t count = 1;
  for (const tiled_axis& axis : axes) count *= axis.tiles();
  return count;
}

index_t tiling::tasks() const {
  index_t count = 1;
  for (const tiled_axis& axis : axes) count *= axis.parts;
  return count;
}

axis_array tiling::tile_extents(const graph& g, int s) const {
  axis_array extents{};
  std::ranges::copy(extents_of(g.stages[s]), extents.begin());
  for (const tiled_axis& axis : axes) {
    if (const int own = g.axis_of(s, axis.name); own >= 0) extents[own] = axis.tile;
  }
  return extents;
}

index_t tiling::tile_elements(const graph& g, int s) const {
  index_t count = g.stages[s].elements;
  for (const tiled_axis& axis : axes) {
    if (g.axis_of(s, axis.name) >= 0) count = count / axis.extent * axis.tile;
  }
  return count;
}

index_t tiling::tile_results(const graph& g, int s) const {
  index_t count = g.stages[s].results;
  for (const tiled_axis& axis : axes) {
    if (g.axis_of(s, axis.name) >= 0 && !reduces_along(g, s, axis)) count = count / axis.extent * axis.tile;
  }
  return count;
}

bool tiling::splits(const graph& g, int s) const {
  return std::ranges::any_of(axes, [&](const tiled_axis& axis) { return reduces_along(g, s, axis); });
}

index_t tiling::partials(const graph& g, int s) const {
  index_t count = 1;
  for (const tiled_axis& axis : axes) count *= reduces_along(g, s, axis) ? axis.parts : 1;
  return count;
}

}  // namespace etl_like::detail::cpu
