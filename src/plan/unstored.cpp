// Goes back from the outputs with a typical tile, counting how often each stage would be computed if it were not
// stored.
#include "unstored.hpp"

#include <algorithm>
#include <set>

#include "seams.hpp"

namespace etl_like::detail {
namespace {

// A tiler plans each way through joins apart, and along a chain their number may double at every link.
constexpr int most_ways = 512, most_joins = 48, most_computed = 16;
constexpr std::size_t most_boxes = 64;
constexpr int most_crossing_parts = 64;  // two joins that cross cut a tile into the product of their parts
// How often each element may be computed. Past this, storing a stage saves the wide halos of all that comes before it.
constexpr double most_times = 1.75;
constexpr index_t typical_elements = 32768, typical_row = 512;  // of a tile
constexpr index_t most_terms = 64;                              // of a short reduction
// A join or take this many times smaller than its reader costs little to store, and is slow to fetch for every tile.
constexpr index_t small_share = 8;

index_t distinct_elements(const access& operand, extents_ref extents) {
  index_t count = 1;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) count *= operand.strides[axis] == 0 ? 1 : extents[axis];
  return count;
}

// Each tap cuts a tile's edges into more pieces, until storing a join is the smaller work.
bool has_wide_windows(index_t reads, index_t results) {
  constexpr index_t most_taps = 128;
  return reads / (results <= typical_elements ? small_share : most_taps) >= results;
}

bool only_moves(const stage& s) { return s.joins() || s.takes(); }

// Whole rows, or long parts of them, and otherwise as near to a cube as can be.
axis_array typical_extents(const stage& s) {
  axis_array tile{};
  index_t elements = 1;
  for (int axis = 0; axis < s.rank; ++axis) {
    tile[axis] = std::min(s.extents[axis], elements <= most_terms ? typical_row / elements : 1);
    elements *= tile[axis];
  }
  for (index_t before = 0; before < elements;) {
    before = elements;
    for (int axis = 0; axis < s.rank && elements < typical_elements; ++axis) {
      const bool is_long_row = axis == 0 && elements / tile[0] < s.elements / s.extents[0];
      const index_t longer = is_long_row ? tile[0] : std::min(s.extents[axis], 2 * tile[axis]);
      elements = elements / std::exchange(tile[axis], longer) * longer;
    }
  }
  return tile;
}

class chooser {
 public:
  chooser(const program& p, const inline_vector<bool, 32>& must_store)
      : p_(p), demands_(static_cast<std::size_t>(p.size())) {
    for (int s = 0; s < p.size(); ++s) look_back(s, must_store[s]);
  }

  inline_vector<bool, 32> choose() {
    inline_vector<bool, 32> unstored(p_.size(), false);
    for (int s = p_.size(); s-- > 0;) {
      if (!p_[s].live || p_[s].elements == 0) continue;
      demand own = std::move(demands_[s]);
      unstored[s] = is_better_unstored(p_[s], own);
      if (has_candidates(p_[s])) pass_on(s, unstored[s] ? own : as_stored(s, own.round), unstored[s]);
    }
    return unstored;
  }

 private:
  struct demand {
    std::vector<need> needs;
    int round = 0;  // how many stages that must be stored come before it, one after another
    int ways = 0, joins = 0, computed = 0;
    bool may_be_unstored = false, is_read_often = false;
    bool has_halo = false, has_unstored_reader = false;
    bool is_copied = false;  // its kernel is run for each way to a reader, straight into that one's result
  };

  bool has_candidates(const stage& s) const {
    return std::ranges::any_of(
        p_.operands(s), [&](const access& a) { return a.producer >= 0 && demands_[a.producer].may_be_unstored; });
  }

  // As by a stencil or a window.
  bool reads_neighbours(const stage& reader, int k) const {
    const access& operand = p_.operands(reader)[k];
    return distinct_elements(operand, p_.extents_read(reader, k)) != p_[operand.producer].results;
  }

  // A stage is stored if leaving it out would only leave something as large to be stored in its place.
  void look_back(int s, bool must_store) {
    const stage& own = p_[s];
    bool is_cheap_to_feed =
        own.elements > 0 && (own.type->kind == stage_kind::map ||
                             (own.type->kind == stage_kind::reduce && own.elements / most_terms <= own.results));
    int k = -1;
    for (const access& operand : inputs_of(p_, own)) {
      if (++k; operand.producer < 0) continue;
      const demand& from = demands_[operand.producer];
      demands_[s].round = std::max(demands_[s].round, from.round + (from.may_be_unstored ? 0 : 1));
      is_cheap_to_feed &= from.may_be_unstored || p_[operand.producer].runs_whole() ||
                          p_[operand.producer].results < own.results || reads_neighbours(own, k);
    }
    demands_[s].may_be_unstored = !must_store && !own.is_output && (only_moves(own) || is_cheap_to_feed);
  }

  static bool is_better_unstored(const stage& s, const demand& wanted) {
    if (!wanted.may_be_unstored || wanted.ways > most_ways || wanted.joins > most_joins) return false;
    if (s.is_external() && wanted.is_read_often) return false;
    if (!s.is_external() && (wanted.has_halo ? s.type->may_have_effects : !wanted.has_unstored_reader)) return false;
    double elements = 0;
    for (const need& own : wanted.needs) elements += own.elements();
    return s.joins() || (wanted.computed < most_computed &&
                         (elements <= most_times * static_cast<double>(s.elements) || s.elements == 1));
  }

  // Stages of one shape and round are expected to share a pass, and so their boxes. Copies share nothing.
  demand as_stored(int s, int round) const {
    const stage& own = p_[s];
    demand whole;
    whole.is_copied = own.type->copies || own.lays_operands();
    std::uint64_t walk = hash_index::mix(whole.is_copied ? s + 1 : 0, round);
    for (const index_t extent : extents_of(own)) walk = hash_index::mix(walk, extent);
    whole.needs = {typical_tile(own, typical_extents(own), static_cast<index_t>(walk))};
    whole.ways = 1;
    return whole;
  }

  void pass_on(int s, const demand& wanted, bool is_unstored) {
    const stage& own = p_[s];
    const std::vector<index_t> starts = starts_of_parts(p_, own);
    int long_joins = 0;
    for (int k = 0; k < own.operand_count; ++k) {
      const access& operand = p_.operands(own)[k];
      const extents_ref extents = p_.extents_read(own, k);
      if (operand.producer < 0) continue;
      demand& next = demands_[operand.producer];
      next.may_be_unstored &=
          !own.contracts() && (!own.is_external() || own.lays_operands()) && next.needs.size() <= most_boxes;
      if (!own.joins() && p_[operand.producer].joins() && p_[operand.producer].operand_count > most_crossing_parts)
        next.may_be_unstored &= ++long_joins == 1;
      if (!next.may_be_unstored) continue;
      const operand_rule rule(p_, own, k, starts[k], p_[operand.producer]);
      if (next.may_be_unstored = rule.has_boxes(); !next.may_be_unstored) continue;
      for (const need& part : wanted.needs) add_need(next.needs, rule(part));
      next.ways += own.joins() || wanted.is_copied ? wanted.ways : 1;
      next.joins = std::max(next.joins, wanted.joins + (is_unstored && own.joins() ? 1 : 0));
      next.computed = std::max(next.computed, wanted.computed + (is_unstored && !own.joins() ? 1 : 0));
      next.is_read_often |= has_wide_windows(distinct_elements(operand, extents), p_[operand.producer].results);
      next.is_read_often |= !own.joins() && distinct_elements(operand, extents) <= own.elements / small_share;
      next.has_halo |= wanted.has_halo || reads_neighbours(own, k);
      next.has_unstored_reader |= is_unstored;
      next.is_copied |= own.type->copies || (own.lays_operands() && wanted.is_copied);
    }
  }

  const program& p_;
  std::vector<demand> demands_;
};

// For a tiler that computes nothing twice: the joins whose readers are all maps that can be cut into a few pieces.
inline_vector<bool, 32> choose_joins(const program& p, const inline_vector<bool, 32>& must_store) {
  // Each read by one of a reader's pieces has to be planned, and takes room in a launch. It is worth a copy of so many
  // elements.
  constexpr index_t free_reads = 256, elements_for_a_read = 32768, most_reads = 16384;
  inline_vector<bool, 32> unstored(p.size(), false);
  for (int s = 0; s < p.size(); ++s) unstored[s] = p[s].live && p[s].elements > 0 && p[s].joins() && !must_store[s];
  const join_finder join_of = [&](const access& a) {
    return a.producer >= 0 && unstored[a.producer] ? &p[a.producer] : nullptr;
  };
  const auto store_unless_cut = [&](bool is_map, extents_ref extents, std::span<const access> operands) {
    std::set<const stage*> joins;
    index_t spared = 0;
    for (const access& operand : operands) {
      if (const stage* join = join_of(operand); join != nullptr && joins.insert(join).second) spared += join->elements;
    }
    if (joins.empty()) return;
    const auto reads = static_cast<std::size_t>(std::clamp(spared / elements_for_a_read, free_reads, most_reads));
    if (is_map && cut_at_seams(extents, operands, p, join_of, reads / operands.size())) return;
    for (const access& operand : operands) {
      if (operand.producer >= 0) unstored[operand.producer] = false;
    }
  };
  for (int s = p.size(); s-- > 0;) {
    const std::span<const access> operands = inputs_of(p, p[s]);
    if (!p[s].lays_operands()) {
      store_unless_cut(p[s].type->kind == stage_kind::map, extents_of(p[s]), operands);
      continue;
    }
    for (std::size_t k = 0; k < operands.size() && !unstored[s]; ++k)
      store_unless_cut(true, p.extents_read(p[s], static_cast<int>(k)), operands.subspan(k, 1));
  }
  return unstored;
}

}  // namespace

inline_vector<bool, 32> choose_unstored(const program& p, std::span<const int> written_directly) {
  inline_vector<bool, 32> flagged(p.size(), false);
  for (const int output : written_directly) flagged[p.operands(p[output])[0].producer] = true;
  return p.get_tiler().computes_unstored ? chooser(p, flagged).choose() : choose_joins(p, flagged);
}

}  // namespace etl_like::detail
