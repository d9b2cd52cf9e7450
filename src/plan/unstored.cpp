// Goes back from the outputs, counting how often each stage would be computed if it were not stored.
#include "unstored.hpp"

#include <algorithm>

#include "etl_like/op/functor.hpp"

namespace etl_like::detail {
namespace {

// A tiler plans each way from a reader to memory apart, and along a chain their number may double at every link.
constexpr int most_ways = 512, most_depth = 16;
// How often each element may be computed again.
constexpr double most_for_a_cheap_map = 8, most_for_a_costly_map = 1.5, most_for_a_take = 4;
// A result this many times smaller than its reader costs little to store, and is slow to fetch for every tile.
constexpr index_t small_share = 8;

struct demand {
  double elements = 0;
  int ways = 0, depth = 0;
  bool needs_storage = false;
  bool is_broadcast = false;
};

index_t distinct_elements(const access& operand, extents_ref extents) {
  index_t count = 1;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) count *= operand.strides[axis] == 0 ? 1 : extents[axis];
  return count;
}

bool only_moves(const stage& s) { return (s.joins() || s.takes()) && s.external().run == nullptr; }

// The maps that could be computed afresh without leaving something just as large to be stored.
inline_vector<bool, 32> maps_from_memory(const program& p) {
  inline_vector<bool, 32> found(p.size(), false);
  for (int s = 0; s < p.size(); ++s) {
    found[s] = p[s].type->kind == stage_kind::map && std::ranges::all_of(inputs_of(p, p[s]), [&](const access& a) {
                 return a.producer < 0 || found[a.producer] || only_moves(p[a.producer]) ||
                        p[a.producer].results < p[s].results;
               });
  }
  return found;
}

bool is_worth_fetching(const stage& s, const demand& wanted) {
  if (wanted.needs_storage || wanted.ways > most_ways || wanted.depth > most_depth) return false;
  const double times = wanted.elements / static_cast<double>(s.results);
  if (s.is_external()) return !wanted.is_broadcast && (s.joins() || times <= most_for_a_take);
  if (wanted.depth == 0) return false;
  return s.type->cost < cost::heavy ? times <= most_for_a_cheap_map || s.results == 1 : times <= most_for_a_costly_map;
}

}  // namespace

inline_vector<bool, 32> choose_unstored(const program& p, const inline_vector<bool, 32>& must_store) {
  inline_vector<bool, 32> unstored(p.size(), false);
  if (!p.get_tiler().reads_unstored) return unstored;
  const inline_vector<bool, 32> from_memory = maps_from_memory(p);
  inline_vector<demand, 32> demands(p.size(), {});
  for (int s = p.size(); s-- > 0;) {
    const stage& own = p[s];
    if (!own.live) continue;
    const demand wanted = demands[s];
    unstored[s] =
        !must_store[s] && !own.is_output && (only_moves(own) || from_memory[s]) && is_worth_fetching(own, wanted);
    const double times = unstored[s] ? wanted.elements / static_cast<double>(own.results) : 1;
    int k = 0;
    for (const access& operand : inputs_of(p, own)) {
      const extents_ref extents = p.extents_read(own, k++);
      if (operand.producer < 0) continue;
      demand& next = demands[operand.producer];
      const index_t elements = checked_count("evaluate", extents);
      next.elements += times * static_cast<double>(elements);
      next.ways += unstored[s] ? wanted.ways : 1;
      next.depth = std::max(next.depth, unstored[s] ? wanted.depth + 1 : 0);
      next.is_broadcast |= !own.joins() && distinct_elements(operand, extents) <= elements / small_share;
      next.needs_storage |= own.contracts() || (own.is_external() && !own.joins()) ||
                            !indices_read(p[operand.producer], operand, extents);
    }
  }
  return unstored;
}

}  // namespace etl_like::detail
