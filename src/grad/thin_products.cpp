// Finds a thin product in a program that is being bound, and multiplies the stacked factors.
#include "thin_products.hpp"

namespace etl_like::detail {
namespace {

constexpr index_t most_thin_terms = 128, most_stacked_terms = 512;
constexpr index_t least_saving = 2;  // the gradient must be this many times the size of the factors

}  // namespace

bool thin_products::may_take(const program& p) { return p.last().producer >= 0 && p[p.last().producer].contracts(); }

bool thin_products::take(program& p) {
  const history& leaf = history::of(leaf_);
  const std::vector<index_t>& shape = leaf.whole.shape;
  const access result = p.last();
  if (uses_ < 2 || shape.size() != 2 || !may_take(p)) return false;
  const stage own = p[result.producer];
  if (own.rank != 3 || own.results != leaf.whole.size()) return false;

  // The stage's axes are its columns, its rows and its terms.
  const index_t terms = own.extents[2], bytes = result.bytes;
  const bool is_turned = result.strides[1] == bytes;
  const access a = p.operands(own)[0], b = p.operands(own)[1];
  if (terms == 0 || terms > most_thin_terms || least_saving * terms * (shape[0] + shape[1]) > own.results ||
      a.bytes != bytes || b.bytes != bytes || result.origin != 0 || own.extents[0] != shape[is_turned ? 0 : 1] ||
      result.strides[is_turned ? 1 : 0] != bytes || result.strides[is_turned ? 0 : 1] != own.extents[0] * bytes)
    return false;

  if (terms_ + terms > room_) {
    flush();
    if (const index_t wanted = std::min(uses_ * terms, most_stacked_terms); wanted > room_) {
      for (const int side : {0, 1})
        factors_[side] = leaf.kind.backend.allocate(static_cast<std::size_t>(wanted * shape[side] * bytes));
      room_ = wanted;
    }
  }
  product_ = own.type;
  types_ = *static_cast<const factor_types*>(p.payload(own));
  p.pop();
  for (const int side : {0, 1}) {
    const bool is_first = (side == 0) != is_turned;
    access factor = is_first ? a : b;
    factor.strides = {factor.strides[is_first ? 1 : 0], factor.strides[2]};
    p.push(factor);
    region rows = region::whole(shape_t<2>{terms, shape[side]});
    rows.offset = terms_ * shape[side];
    rows.store(p, factors_[side], result.bytes);
  }
  terms_ += terms;
  return true;
}

void thin_products::flush() {
  if (terms_ == 0) return;
  history& leaf = history::of(leaf_);
  const int bytes = leaf.kind.element_bytes();
  const std::vector<index_t>& shape = leaf.whole.shape;
  const region first{0, {shape[0], terms_}, {1, shape[0]}}, second = region::whole(shape_t<2>{terms_, shape[1]});
  const buffer& gradient = leaf.gradient();
  program p(leaf.kind.backend);
  first.push(p, factors_[0], bytes);
  second.push(p, factors_[1], bytes);
  p.close_contraction(*product_, types_, first.shape, second.shape, shape);
  leaf.whole.add_and_store(p, leaf.kind, gradient);
  const std::lock_guard lock(leaf.mutex);
  run(p);
  terms_ = 0;
}

}  // namespace etl_like::detail
