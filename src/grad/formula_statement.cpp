// Runs all of a formula's gradients as one program. Where it read only parts of a variable, only those parts of the
// gradient are written, so that a step of a sequence costs no more than its own size.
#include "formula_statement.hpp"

#include <algorithm>

#include "backward.hpp"

namespace etl_like::detail {
namespace {

// Terms, and the part of a variable's gradient that they add to.
struct piece {
  buffer terms;
  bind_total bind;
  region part;
};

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

// How one variable's gradient is written.
struct layout {
  std::vector<piece> pieces;
  index_t elements = 0;
  bool are_apart = true, is_whole = false;

  explicit layout(const piece& all) {
    if (std::ranges::any_of(unboxed<std::vector<term>>(all.terms), &term::as_passage)) {
      cut(all, pieces);
      if (is_worth_cutting(all.part.size())) return;
    }
    pieces = {all};
    elements = all.part.size();
    are_apart = is_whole = true;
  }

 private:
  // Large pieces that overlap, as a stencil's do, are better padded and added in one pass.
  bool is_worth_cutting(index_t whole) {
    constexpr index_t most_compared = 16, least_share = 4;
    const index_t count = std::ssize(pieces);
    are_apart = count <= most_compared;
    for (index_t i = 0; i < count; ++i) {
      elements += pieces[i].part.size();
      for (index_t j = 0; j < i && are_apart; ++j) are_apart = !pieces[i].part.may_overlap(pieces[j].part);
    }
    return are_apart ? count != 1 || elements < whole : elements / count < whole / least_share;
  }
};

}  // namespace

void formula_statement::run(buffer own, backward_pass& pass) {
  struct addend {
    history* target;
    buffer storage;
    region part;
  };
  unboxed<slot>(incoming).value = std::make_shared<snapshot>(snapshot{std::move(own)});
  std::optional<program> p;
  std::vector<layout> layouts;  // the program refers to their terms
  std::vector<addend> later;
  std::vector<fork_safe_mutex*> leaves;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    history& target = history::of(inputs[i]);
    if (!pass.wants(target)) continue;
    const storage_kind& kind = target.kind;
    if (!p) p.emplace(kind.backend).outputs_are_independent = true;
    const layout& way = layouts.emplace_back(piece{gradients[i].terms, gradients[i].bind, target.whole});
    if (!way.are_apart || (!way.is_whole && pass.is_better_apart(target, way.elements))) {
      for (const auto& [terms, bind, part] : way.pieces) {
        later.push_back(
            {&target, kind.backend.allocate(static_cast<std::size_t>(part.size() * kind.element_bytes())), part});
        bind(*p, terms, part.shape);
        region::whole(part.shape).store(*p, later.back().storage, kind.element_bytes());
      }
      continue;
    }
    buffer home = pass.home_to_write(target);
    const bool adds = control_of(home) != nullptr;
    if (!adds) {
      home = kind.backend.allocate(target.bytes());
      if (way.elements < target.whole.size()) kind.clear(home.data(), target.bytes());
      pass.set_home(target, home);
    }
    for (const auto& [terms, bind, part] : way.pieces) {
      bind(*p, terms, part.shape);
      if (target.is_leaf() && way.is_whole && pass.products_of(target).take(*p)) continue;
      adds ? part.add_and_store(*p, kind, home) : part.store(*p, home, kind.element_bytes());
    }
    if (target.is_leaf()) leaves.push_back(&target.mutex);
  }
  if (!p) return;
  compile(*p);
  {
    // In one order on all threads, so that none waits for another that waits for it.
    std::ranges::sort(leaves);
    std::vector<std::unique_lock<fork_safe_mutex>> locks;
    locks.reserve(leaves.size());
    for (fork_safe_mutex* leaf : leaves) locks.emplace_back(*leaf);
    detail::run(*p);
  }
  for (const auto& [target, storage, part] : later) pass.add_later(*target, part, storage);
}

}  // namespace etl_like::detail
