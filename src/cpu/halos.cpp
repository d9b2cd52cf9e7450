// A greedy search, which weighs each tile by the boxes that it needs.
#include "halos.hpp"

#include <algorithm>
#include <map>

#include "../plan/regions.hpp"
#include "tile_shape.hpp"

namespace etl_like::detail::cpu {
namespace {

constexpr double least_gain = 0.97;  // a smaller saving does not pay for a larger tile

struct weight {
  double work = 0;   // of all the tiles' regions
  double bytes = 0;  // of one tile's, the most at once
};

double bytes_of(const stage& s, const need& wanted) {
  return wanted.part.size() / static_cast<double>(s.elements) * static_cast<double>(s.results) * s.type->result_bytes;
}

// The ways from a pass's members to its regions.
class halo_scale {
 public:
  halo_scale(const graph& g, const tiling& t) : g_(g), p_(g.stages) {
    std::vector<access> read;
    for (const int s : t.members) {
      read.insert(read.end(), g.inputs(s).begin(), g.inputs(s).end());
      readers_.push_back({&p_[s], s, links_of(p_, p_[s])});
    }
    for (const int producer : unstored_behind(p_, read))
      readers_.push_back({&p_.unstored(producer), producer, links_of(p_.unstored(), p_.unstored(producer))});
  }

  weight operator()(const tiling& t) const {
    weight total;
    std::map<int, std::vector<need>> wanted;
    for (const auto& [own, number, links] : readers_) {
      if (number >= 0) wanted[number] = {typical_tile(*own, t.tile_extents(g_, number), 0)};
      for (const need& part : wanted[number]) {
        for (const auto& [producer, rule] : links) add_need(wanted[producer], rule(part));
        if (is_region(number)) total.work += part.elements() * own->type->cost;
      }
      double held = 0;
      for (const auto& [producer, needs] : wanted) {
        for (const need& part : needs) held += is_region(producer) ? bytes_of(p_.unstored(producer), part) : 0;
      }
      total.bytes = std::max(total.bytes, held);
      wanted.erase(number);
    }
    return total;
  }

 private:
  using link = std::pair<int, operand_rule>;
  struct reader {
    const stage* own;
    int number;  // as a producer
    std::vector<link> links;
  };

  bool is_region(int number) const { return number < 0 && !p_.unstored(number).joins(); }

  std::vector<link> links_of(const program& home, const stage& s) const {
    std::vector<link> links;
    const std::vector<index_t> starts = starts_of_parts(home, s);
    for (int k = 0; k < s.operand_count; ++k) {
      if (const access& operand = home.operands(s)[k]; operand.is_unstored())
        links.emplace_back(operand.producer, operand_rule(home, s, k, starts[k], p_.unstored(operand.producer)));
    }
    return links;
  }

  const graph& g_;
  const program& p_;
  std::vector<reader> readers_;
};

}  // namespace

void fit_halos(const graph& g, const tuning& sizes, tiling& t,
               const std::function<bool(const tiling&)>& keeps_members) {
  const stage& leader = g.stages[t.leader];
  const halo_scale weigh(g, t);
  const auto tiles_along = [&](const tiling& own, int axis) {
    return ceil_divide(leader.extents[axis], own.tile_extents(g, t.leader)[axis]);
  };
  const index_t least_tiles = std::min(t.tiles(), sizes.least_tiles / 2);
  const int inner = g.order(t.leader).front();
  for (weight best = weigh(t);;) {
    const tiling from = t;
    const double to_beat = least_gain * best.work;
    for (const int axis : g.order(t.leader)) {
      if (tiles_along(from, axis) == 1) continue;
      tiling wider = cut_into(g, from, axis, ceil_divide(tiles_along(from, axis), 2));
      weight own = weigh(wider);
      const auto is_too_large = [&] { return own.bytes > static_cast<double>(sizes.buffer_bytes); };
      if ((is_too_large() || wider.tiles() < least_tiles) && axis != inner &&
          wider.tile_extents(g, t.leader)[inner] * leader.type->result_bytes >= sizes.run_bytes) {
        wider = cut_into(g, wider, inner, 2 * tiles_along(wider, inner));
        own = weigh(wider);
      }
      if (own.work >= std::min(to_beat, best.work) || is_too_large() || wider.tiles() < least_tiles ||
          !keeps_members(wider))
        continue;
      t = wider;
      best = own;
    }
    if (best.work >= to_beat) return;
  }
}

}  // namespace etl_like::detail::cpu
