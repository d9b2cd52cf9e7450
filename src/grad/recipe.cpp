// Where a formula read only parts of a variable, only those parts of the gradient are written, so that a step of a
// sequence costs no more than its own size.
#include "recipe.hpp"

#include <algorithm>

namespace etl_like::detail {
namespace {

bool repeats_elements(const untyped_reindexing& view) {
  axis_set walked = 0;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] == 1) continue;
    if (view.source[axis] < 0 || view.step[axis] == 0 || contains(walked, view.source[axis])) return true;
    walked |= 1U << view.source[axis];
  }
  return false;
}

void cut(const piece& all, std::vector<piece>& pieces) {
  if (all.part.size() == 0) return;
  std::vector<term> rest;
  for (const term& own : unboxed<std::vector<term>>(all.terms)) {
    if (own.as_passage != nullptr && std::ranges::equal(own.shape(), all.part.shape)) {
      const auto [terms, bind, view, is_reshape] = own.as_passage(own.node);
      const auto part = is_reshape               ? all.part.reshaped(view.shape)
                        : repeats_elements(view) ? std::nullopt
                                                 : std::optional(all.part.reindexed(view));
      if (part) {
        cut({terms, bind, *part}, pieces);
        continue;
      }
    }
    rest.push_back(own);
  }
  if (!rest.empty()) pieces.push_back({boxed(std::move(rest)), all.bind, all.part});
}

}  // namespace

gradient_layout::gradient_layout(const piece& all) {
  if (std::ranges::any_of(unboxed<std::vector<term>>(all.terms), &term::as_passage)) {
    cut(all, pieces);
    if (is_worth_cutting(all.part.size())) return;
  }
  pieces = {all};
  elements = all.part.size();
  are_apart = is_whole = true;
}

// Large pieces that overlap, as a stencil's do, are better padded and added in one pass.
bool gradient_layout::is_worth_cutting(index_t whole) {
  constexpr index_t most_compared = 16, least_share = 4;
  const index_t count = std::ssize(pieces);
  are_apart = count <= most_compared;
  for (index_t i = 0; i < count; ++i) {
    elements += pieces[i].part.size();
    for (index_t j = 0; j < i && are_apart; ++j) are_apart = !pieces[i].part.may_overlap(pieces[j].part);
  }
  return are_apart ? count != 1 || elements < whole : elements / count < whole / least_share;
}

}  // namespace etl_like::detail
