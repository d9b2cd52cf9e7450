// Of the tiles that suit a product, takes the one that leaves least to be stored. Keeping whole the axis that a
// softmax, a norm or a second product sums over lets those run on the tile too.
#include "product_pass.hpp"

#include <algorithm>

#include "product_shape.hpp"

namespace etl_like::detail::cpu {
namespace {

constexpr index_t most_growth = 4;    // of a member's tile or work, over the leader's
constexpr index_t large_operand = 4;  // times reread_bytes: each tile would fetch it from memory again
constexpr double least_saving =
    16;  // a tile that suits a product less must save one part in this many of what is stored
constexpr index_t ample_tiles_factor = 8;  // over least_tiles

class product_pass {
 public:
  product_pass(const graph& g, const tuning& sizes, int leader, const flags& pending, const flags& allowed)
      : g_(g),
        p_(g.stages),
        sizes_(sizes),
        leader_(leader),
        pending_(pending),
        allowed_(allowed),
        follows_(p_.size(), false) {
    for (int s = leader; s < p_.size(); ++s) {
      follows_[s] = s == leader || std::ranges::any_of(g.inputs(s), [&](const access& operand) {
                      return operand.producer >= 0 && follows_[operand.producer];
                    });
    }
  }

  std::optional<tiling> choose() const {
    option best = weigh(0);
    const double unfused = best.stored_bytes;
    for (const axis_set whole : axes_to_keep(g_, leader_, follows_)) {
      if (whole == 0 || best.stored_bytes == 0) continue;
      const option next = weigh(whole);
      const double saved = best.stored_bytes - next.stored_bytes;
      if (saved > best.stored_bytes / least_saving && keeps_threads_busy(next.shape, unfused - next.stored_bytes))
        best = next;
    }
    gather(g_, pending_, best.joins, best.shape);
    return best.shape.has(leader_) ? std::optional(best.shape) : std::nullopt;
  }

 private:
  struct option {
    tiling shape;
    flags joins;
    double stored_bytes;
  };

  double result_bytes(int s) const { return static_cast<double>(p_[s].results) * p_[s].type->result_bytes; }
  index_t tile_bytes(const tiling& t, int s) const { return t.tile_results(g_, s) * p_[s].type->result_bytes; }
  double work_of(int s) const {
    return p_[s].is_product() ? multiplies_in(g_, s) : static_cast<double>(p_[s].elements * cache_line);
  }

  bool may_join(const tiling& t, int s) const {
    if (s == leader_) return true;
    // Outputs otherwise wait for the last passes, and the product would have to be stored until then.
    const bool writes_it = sizes_.fuse && p_[s].is_output && pending_[s] && follows_[s];
    if (!(allowed_[s] || writes_it) || !t.covers(g_, s)) return false;
    if (p_[s].is_product()) {
      const auto cuts = [&](const tiled_axis& axis) {
        return contains(p_[s].reduced | g_.form(s).uncut, g_.axis_of(s, axis.name));
      };
      // One that is no relation of the leader has its own idea of a tile, unless it has the same results.
      if (s < leader_ || std::ranges::any_of(t.axes, cuts) || (!follows_[s] && p_[s].results != p_[leader_].results))
        return false;
    }
    if (t.tiles() < sizes_.least_tiles &&
        work_of(s) > most_growth * std::max<double>(work_of(leader_), static_cast<double>(sizes_.task_multiplies)))
      return false;
    return p_[s].is_output || tile_bytes(t, s) <= std::max(most_growth * tile_bytes(t, leader_), sizes_.buffer_bytes);
  }

  // What the leader and its followers would leave for later passes, once everything else that they read is ready.
  double stored_bytes(const tiling& t, flags joins) const {
    for (int s = 0; s < p_.size(); ++s) joins[s] = joins[s] && follows_[s];
    const flags in = joinable(g_, follows_, joins, t);
    flags read_later(p_.size(), false);
    double bytes = 0;
    for (int s = p_.size(); s-- > leader_;) {
      if (in[s] && read_later[s] && !g_.is_recomputed(s)) bytes += result_bytes(s);
      if (in[s] && !(read_later[s] && g_.is_recomputed(s))) continue;
      for (const access& operand : g_.inputs(s)) {
        if (operand.producer >= 0) read_later[operand.producer] = true;
      }
    }
    return bytes;
  }

  option weigh(axis_set whole) const {
    option o{shape_product_tile(g_, sizes_, leader_, whole), {}, 0};
    for (int s = 0; s < p_.size(); ++s) o.joins.push_back(may_join(o.shape, s));
    o.stored_bytes = stored_bytes(o.shape, o.joins);
    // A product that would only store more, as the scores would after the keys, waits for a pass of its own. One that
    // takes lines has no tile that suits it better.
    for (int s = p_.size(); --s > leader_;) {
      if (!o.joins[s] || !follows_[s] || !p_[s].is_product() || g_.line_axis(s) >= 0) continue;
      o.joins[s] = false;
      const double without = stored_bytes(o.shape, o.joins);
      o.joins[s] = without >= o.stored_bytes;
      o.stored_bytes = std::min(o.stored_bytes, without);
    }
    return o;
  }

  bool keeps_threads_busy(const tiling& t, double saved_bytes) const {
    const double tasks = multiplies_in(g_, leader_) / static_cast<double>(sizes_.task_multiplies);
    if (static_cast<double>(2 * t.tiles()) < std::min(tasks, static_cast<double>(sizes_.least_tiles))) return false;
    if (t.tiles() >= ample_tiles_factor * sizes_.least_tiles) return true;
    // Few, thin tiles are a poor way to use weights that are larger than what they save.
    return std::ranges::none_of(g_.inputs(leader_), [&](const access& operand) {
      double bytes = operand.bytes;
      for (const int axis : g_.order(leader_))
        bytes *= operand.strides[axis] == 0 ? 1 : static_cast<double>(t.tile_extents(g_, leader_)[axis]);
      return p_[leader_].contracts() &&
             bytes > std::max(saved_bytes, static_cast<double>(large_operand * sizes_.reread_bytes));
    });
  }

  const graph& g_;
  const program& p_;
  const tuning& sizes_;
  const int leader_;
  const flags &pending_, &allowed_;
  flags follows_;  // the leader, and whatever depends on it
};

}  // namespace

std::optional<tiling> choose_product_pass(const graph& g, const tuning& sizes, int leader, const flags& pending,
                                          const flags& allowed) {
  return product_pass(g, sizes, leader, pending, allowed).choose();
}

}  // namespace etl_like::detail::cpu
