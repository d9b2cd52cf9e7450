// Operands that are not stored, traced to memory or to the stages that each tile computes for itself.
#pragma once

#include <map>

#include "../plan/plan.hpp"
#include "../plan/regions.hpp"
#include "graph.hpp"

namespace etl_like::detail::cpu {

// Where a stage finds an operand. All of it is over that stage's axes.
struct source {
  enum class is {
    plain,   // memory, or a counter
    join,    // one of `parts`, as the counter `at` chooses
    region,  // a buffer that holds a box of a region, read at `indices`
    direct,  // a map or take of `parts`, which a copy has write its own result
    taken,   // a take of `parts`, which a short sum of products fetches as it goes
  };

  is kind = is::plain;
  access at{};  // its origin is an offset from `base`
  int base = 0;
  index_t end = 0;  // as a part of a join: the first value of the counter that is past it
  std::vector<source> parts{};
  std::vector<access> indices{};
  int region = 0;
  const stage* own = nullptr;  // if direct or taken
};

using axis_order = inline_vector<int, max_rank>;  // innermost first

// An unstored map, reduction or take, of which each tile computes the boxes that it needs.
struct region {
  const stage* own;
  std::vector<source> operands;
  axis_order order;
};

// Traces the unstored operands of one pass.
class tracer {
 public:
  tracer(const program& segment, const locator& locate) : segment_(segment), locate_(locate) {}

  source trace(const program& home, const stage& reader, std::span<const int> order, const access& operand);

  // Each comes after those that it reads.
  std::vector<region> take_regions() { return std::move(regions_); }

 private:
  // The axes of the stage that the source is for.
  using walk = std::span<const int>;

  source of_stage(walk order, int producer, const index_map& map, bool is_copied);
  source of_operand(walk order, const stage& own, const access& operand, extents_ref extents, const index_map& map,
                    bool is_copied);
  source of_join(walk order, const stage& own, index_map map, bool is_copied);
  std::vector<source> operands_of(walk order, const stage& own, const index_map& map);
  int region_of(int producer);

  const program& segment_;
  const locator& locate_;
  std::vector<region> regions_;
  std::map<int, int> region_by_producer_;
};

}  // namespace etl_like::detail::cpu
