// A greedy search: of a few tile shapes for each large stage, take the one that lets the most work share a pass.
#include "tiling.hpp"

#include <algorithm>

#include "halos.hpp"
#include "product_pass.hpp"
#include "tile_shape.hpp"

namespace etl_like::detail::cpu {
namespace {

constexpr index_t lone_share_of_buffers = 8;  // a lone stage's results may take one part in this many of buffer_bytes
constexpr index_t tiles_in_a_long_stage = 4;  // from this many lone tiles, a stage is read from memory and not cache
constexpr index_t long_stage_run_factor = 4, lone_depth_factor = 2;
constexpr index_t tiles_that_share_well = 32;
constexpr index_t large_tile_factor = 4;     // over tile_elements
constexpr double awkward_tile_score = 0.75;  // so it must take in a third more work to win

std::span<const bool> as_span(const flags& f) { return {f.data(), static_cast<std::size_t>(f.size())}; }

class pass_chooser {
 public:
  pass_chooser(const graph& g, const tuning& sizes) : g_(g), p_(g.stages), sizes_(sizes) {
    for (int s = 0; s < p_.size(); ++s) pending_.push_back(p_[s].live);
    for (int s = 0; s < p_.size(); ++s) is_buffered_.push_back(!p_[s].is_output || spoils_its_operand(s));
  }

  std::vector<tiling> choose() {
    std::vector<tiling> passes;
    if (const tiling whole = all_in_one_tile(); sizes_.fuse && needs_no_cut(whole)) return {whole};
    while (has_work(pending_)) {
      flags allowed = pending_;
      if (!sizes_.fuse) std::fill(std::ranges::find(allowed, true) + 1, allowed.end(), false);
      tiling next = best(allowed);
      // What the pass leaves out and does not feed goes first. It may be all that keeps later stages from joining.
      for (allowed = independent_of(next, allowed); has_work(allowed); allowed = independent_of(next, allowed))
        next = best(allowed);
      if (!p_[next.leader].is_product() && p_[next.leader].elements > 0) refine(next);
      for (const int s : next.members) pending_[s] = g_.is_recomputed(s);
      share_among_tasks(g_, sizes_, next);
      passes.push_back(next);
    }
    return passes;
  }

 private:
  // Then its tile waits in a buffer, unless the operand is small enough to be copied first.
  bool spoils_its_operand(int output) const {
    const stage& own = p_[output];
    return std::ranges::any_of(g_.inputs(output), [&](const access& operand) {
      return !is_worth_rescuing(own, operand, own) &&
             hazard_of(own.destination, extents_of(own), operand, extents_of(own)) == hazard::elsewhere;
    });
  }

  tiling all_in_one_tile() const {
    tiling t;
    for (int s = 0; s < p_.size(); ++s) {
      if (!pending_[s]) continue;
      if (t.members.empty() || p_[s].elements > p_[t.leader].elements) t.leader = s;
      t.members.push_back(s);
    }
    return t;
  }

  // Tiles are for threads, and for keeping results in cache.
  bool needs_no_cut(const tiling& t) const {
    return !t.members.empty() && !is_worth_threads(g_, sizes_, t) && buffer_bytes(t) <= sizes_.tile_elements &&
           std::ranges::none_of(t.members, [&](int s) { return p_[s].results > sizes_.tile_elements; });
  }

  bool has_work(const flags& allowed) const {
    for (int s = 0; s < p_.size(); ++s) {
      if (allowed[s] && !g_.is_recomputed(s)) return true;
    }
    return false;
  }

  flags independent_of(const tiling& t, flags allowed) const {
    for (int s = 0; s < p_.size(); ++s) {
      if (!allowed[s]) continue;
      // A larger product may yet need this pass, to be rid of its result without storing it.
      const bool is_larger = p_[s].is_product() && p_[s].results > p_[t.leader].results;
      allowed[s] = !p_[s].is_output && !is_larger && (g_.is_recomputed(s) || !t.has(s));
      for (const access& operand : g_.inputs(s)) {
        if (operand.producer >= 0 && pending_[operand.producer] && !allowed[operand.producer]) allowed[s] = false;
      }
    }
    return allowed;
  }

  // Fills in the members. False if the leader cannot be one.
  bool gather(tiling& t, const flags& allowed) const {
    flags candidates = allowed;
    for (int s = 0; s < p_.size(); ++s) {
      candidates[s] = allowed[s] && !p_[s].is_product() &&
                      p_[s].elements <= std::max<index_t>(p_[t.leader].elements, 1) && t.covers(g_, s);
    }
    cpu::gather(g_, pending_, candidates, t);
    return t.has(t.leader);
  }

  void refine(tiling& t) const {
    if (has_regions(t) && !t.axes.empty())
      fit_halos(g_, sizes_, t, [&](const tiling& other) { return keeps_members(other); });
    if (t.tiles() < tiles_that_share_well && is_worth_threads(g_, sizes_, t)) even_out(t);
  }

  // A few tiles share well only if they are equal, and even in number.
  void even_out(tiling& t) const {
    const auto axes = g_.order(t.leader);
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      const index_t tiles = ceil_divide(p_[t.leader].extents[*axis], t.tile_extents(g_, t.leader)[*axis]);
      if (tiles == 1 && !t.axes.empty()) continue;
      for (index_t wanted = round_up(tiles, 2); wanted <= 2 * tiles; wanted += 2) {
        const tiling even = cut_into(g_, t, *axis, wanted);
        if (even.tiles() < t.tiles() || even.tiles() % 2 != 0 || !keeps_members(even)) continue;
        t = even;
        return;
      }
    }
  }

  bool has_regions(const tiling& t) const {
    return std::ranges::any_of(t.members, [&](int s) { return g_.region_bytes(s) > 0; });
  }

  bool keeps_members(const tiling& t) const {
    flags members(p_.size(), false);
    for (const int s : t.members) members[s] = t.covers(g_, s);
    const flags in = joinable(g_, pending_, members, t);
    return std::ranges::all_of(t.members, [&](int s) { return in[s]; }) && buffer_bytes(t) <= sizes_.buffer_bytes;
  }

  index_t buffer_bytes(const tiling& t) const {
    index_t bytes = 0;
    for (const int s : t.members) bytes = std::max(bytes, t.tile_elements(g_, s) * g_.region_bytes(s));
    for (const int s : t.members) bytes += is_buffered_[s] ? t.tile_results(g_, s) * p_[s].type->result_bytes : 0;
    return bytes;
  }

  // Whether what members hand on, and what they read again, stays in cache.
  bool fits(const tiling& t) const {
    index_t reread = 0;
    inline_vector<index_t, 16> seen, counted;
    for (const int s : t.members) {
      const axis_array tile = t.tile_extents(g_, s);
      const int earlier = seen.size();
      for (const access& operand : g_.inputs(s)) {
        if (operand.producer != access::memory) continue;
        if (std::count(seen.begin(), seen.begin() + earlier, operand.origin) > 0 &&
            std::ranges::count(counted, operand.origin) == 0) {
          index_t bytes = operand.bytes;
          for (const int axis : g_.order(s)) bytes *= operand.strides[axis] == 0 ? 1 : tile[axis];
          reread += bytes;
          counted.push_back(operand.origin);
        }
        seen.push_back(operand.origin);
      }
    }
    const bool has_enough_tiles =
        t.tiles() >= sizes_.least_tiles || p_[t.leader].elements <= sizes_.small_bytes / element_bytes(t.leader);
    return has_enough_tiles && buffer_bytes(t) <= sizes_.buffer_bytes && reread <= sizes_.reread_bytes;
  }

  index_t element_bytes(int s) const {
    int bytes = p_[s].is_output ? p_[s].destination.bytes : 0;
    for (const access& operand : g_.inputs(s))
      bytes = std::max(bytes, operand.producer == access::memory ? operand.bytes : 0);
    return bytes == 0 ? p_[s].type->result_bytes : bytes;
  }

  // How many times as many elements a tile may have, since all are narrower than a float.
  index_t narrowness(const flags& allowed) const {
    int widest = 1;
    for (int s = 0; s < p_.size(); ++s) {
      if (!allowed[s]) continue;
      widest = std::max({widest, p_[s].type->result_bytes, g_.region_bytes(s)});
      for (const access& operand : g_.inputs(s)) widest = std::max(widest, operand.bytes);
    }
    return std::max<index_t>(1, index_t{sizeof(float)} / widest);
  }

  // False if no tile that keeps these axes whole is any good.
  bool try_tile(int leader, axis_set whole, const flags& allowed, tiling& t) const {
    const index_t bytes = element_bytes(leader);
    tile_request request{leader, whole, sizes_.tile_elements * narrowness(allowed),
                         std::max<index_t>(1, sizes_.run_bytes / bytes), sizes_.column_depth};
    for (;; request.run /= 2, request.depth = ceil_divide(request.depth, 2)) {
      t = shape_tile(g_, request, as_span(allowed));
      if (!gather(t, allowed)) return false;
      if (whole == 0 || fits(t)) break;
      if (request.run * bytes <= sizes_.least_run_bytes || request.run == 1) return false;
    }
    const auto is_large = [&](int s) { return p_[s].elements == p_[leader].elements; };
    if (!t.axes.empty() && std::ranges::count_if(t.members, is_large) == 1) {
      // A lone stage's tile grows only while its results, and the states behind them, stay in cache.
      const index_t growth = sizes_.buffer_bytes / lone_share_of_buffers / std::max<index_t>(buffer_bytes(t), 1);
      request.elements =
          std::clamp(std::min(p_[leader].elements / sizes_.least_tiles, growth * t.tile_elements(g_, leader)),
                     std::min(request.elements, sizes_.lone_tile_elements), sizes_.lone_tile_elements);
      request.run *=
          p_[leader].elements >= tiles_in_a_long_stage * sizes_.lone_tile_elements ? long_stage_run_factor : 1;
      request.depth *= lone_depth_factor;
      tiling larger = shape_tile(g_, request, as_span(allowed));
      if (gather(larger, allowed) && larger.members.size() >= t.members.size() && (whole == 0 || fits(larger)))
        t = larger;
    }
    return true;
  }

  double score(const tiling& t, axis_set whole) const {
    double work = 0;
    for (const int s : t.members) work += g_.is_recomputed(s) ? 0 : static_cast<double>(p_[s].elements) + 1;
    // Short runs and large tiles must earn their keep by saving a pass, not by taking in a small last stage.
    const bool short_runs = !t.axes.empty() && run_of(g_, t) * element_bytes(t.leader) < sizes_.run_bytes;
    const bool large = t.tile_elements(g_, t.leader) > large_tile_factor * sizes_.tile_elements;
    return whole != 0 && (short_runs || large) ? awkward_tile_score * work : work;
  }

  bool waits_for_a_product(int reader) const {
    flags waits(reader + 1, false);
    const auto reads_one = [&](int s) {
      return std::ranges::any_of(g_.inputs(s), [&](const access& a) { return a.producer >= 0 && waits[a.producer]; });
    };
    for (int s = 0; s < reader; ++s) waits[s] = pending_[s] && (p_[s].is_product() || reads_one(s));
    return reads_one(reader);
  }

  tiling best(const flags& allowed) const {
    for (int leader = 0; leader < p_.size(); ++leader) {
      if (!allowed[leader] || !p_[leader].is_product() || waits_for_a_product(leader)) continue;
      if (const auto found = choose_product_pass(g_, sizes_, leader, pending_, allowed)) return *found;
    }
    tiling winner, candidate;
    double best_score = 0;
    flags tried(p_.size(), false);
    for (int leader = 0; leader < p_.size(); ++leader) {
      if (!allowed[leader] || g_.is_recomputed(leader) || p_[leader].is_product() || tried[leader]) continue;
      for (const axis_set whole : axes_to_keep(g_, leader, allowed)) {
        if (whole != 0 && p_[leader].elements <= sizes_.tile_elements) break;
        if (!try_tile(leader, whole, allowed, candidate)) continue;
        for (const int s : candidate.members) tried[s] = true;
        if (const double points = score(candidate, whole); points > best_score) {
          best_score = points;
          winner = candidate;
        }
      }
    }
    return winner;
  }

  const graph& g_;
  const program& p_;
  const tuning& sizes_;
  flags pending_, is_buffered_;
};

}  // namespace

bool is_worth_rescuing(const stage& reader, const access& operand, const stage& output) {
  constexpr index_t least_shrinkage = 8;
  index_t count = 1, moving = 0;
  for (int axis = 0; axis < reader.rank; ++axis) {
    if (operand.strides[axis] != 0) count *= reader.extents[axis], ++moving;
  }
  return moving <= 2 && count <= output.elements / least_shrinkage;
}

std::vector<tiling> choose_passes(const graph& g, const tuning& sizes) { return pass_chooser(g, sizes).choose(); }

}  // namespace etl_like::detail::cpu
