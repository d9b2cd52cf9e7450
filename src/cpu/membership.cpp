// Which stages can share a tiling.
#include <algorithm>

#include "tiling.hpp"

namespace etl_like::detail::cpu {

bool tiling::covers(const graph& g, int s) const {
  const auto has_axis = [&](const tiled_axis& axis) { return g.axis_of(s, axis.name) >= 0; };
  return axes.empty() || (g.stages[s].elements > 0 && (g.is_recomputed(s) || std::ranges::all_of(axes, has_axis)));
}

flags joinable(const graph& g, const flags& pending, flags in, const tiling& t) {
  for (int s = 0; s < in.size(); ++s) {
    in[s] = in[s] && std::ranges::all_of(g.inputs(s), [&](const access& operand) {
              const int from = operand.producer;
              return from < 0 || !pending[from] ||
                     (in[from] && (t.axes.empty() || (!t.splits(g, from) && g.is_aligned(s, operand))));
            });
  }
  return in;
}

void gather(const graph& g, const flags& pending, const flags& candidates, tiling& t) {
  flags in = joinable(g, pending, candidates, t), wanted(in.size(), false);
  for (int s = in.size(); s-- > 0;) {
    in[s] = in[s] && (wanted[s] || !g.is_recomputed(s));
    for (const access& operand : g.inputs(s)) {
      if (in[s] && operand.producer >= 0) wanted[operand.producer] = true;
    }
  }
  for (int s = 0; s < in.size(); ++s) {
    if (in[s]) t.members.push_back(s);
  }
}

inline_vector<axis_set, 8> axes_to_keep(const graph& g, int leader, const flags& among) {
  inline_vector<axis_set, 8> sets(1, 0);
  axis_set so_far = 0;
  for (int s = 0; s < among.size(); ++s) {
    if (!among[s] || (g.stages[s].contracts() && !g.stages[leader].is_product())) continue;
    axis_set set = 0;
    for (const int axis : g.order(leader)) {
      const int own = g.axis_of(s, g.label_of(leader, axis));
      if (own >= 0 && contains(g.stages[s].reduced, own)) set |= 1U << axis;
    }
    if (g.stages[leader].contracts()) set &= ~g.stages[leader].reduced;
    so_far |= set;
    for (const axis_set candidate : {set, so_far}) {
      if (std::ranges::count(sets, candidate) == 0) sets.push_back(candidate);
    }
  }
  return sets;
}

}  // namespace etl_like::detail::cpu
