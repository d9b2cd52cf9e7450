// Overlap is a bounded sum problem: is some sum of count times stride within a range? Bounds alone would call the left
// and right halves of a matrix overlapping, and cost them a temporary.
#include "etl_like/plan/overlap.hpp"

#include <algorithm>
#include <numeric>

namespace etl_like::detail {
namespace {

index_t floor_divide(index_t a, index_t b) { return a / b - (a % b < 0 ? 1 : 0); }

class bounded_sum {
 public:
  // Allows the term count * stride for each count from `least` to `most`.
  void add(index_t stride, index_t least, index_t most) {
    base_ += stride * (stride < 0 ? most : least);
    if (stride == 0 || least == most) return;
    reach_ += std::abs(stride) * (most - least);
    for (term& t : terms_) {
      if (t.stride != std::abs(stride)) continue;
      t.most += most - least;
      return;
    }
    terms_.push_back({std::abs(stride), most - least});
  }

  bool can_be_within(index_t low, index_t high) {
    if (high < base_ || low > base_ + reach_) return false;
    std::sort(terms_.begin(), terms_.end(), [](term a, term b) { return a.stride > b.stride; });
    return search(0, reach_, low - base_, high - base_);
  }

 private:
  struct term {
    index_t stride, most;
  };

  bool search(int next, index_t reach, index_t low, index_t high) {
    if (next == terms_.size()) return low <= 0 && 0 <= high;
    if (--patience_ < 0) return true;
    index_t divisor = 0;
    for (int i = next; i < terms_.size(); ++i) divisor = std::gcd(divisor, terms_[i].stride);
    if (floor_divide(high, divisor) * divisor < low) return false;

    const term t = terms_[next];
    reach -= t.stride * t.most;
    const index_t last = std::min(t.most, floor_divide(high, t.stride));
    for (index_t n = std::max<index_t>(0, -floor_divide(reach - low, t.stride)); n <= last; ++n) {
      if (search(next + 1, reach, low - n * t.stride, high - n * t.stride)) return true;
    }
    return false;
  }

  inline_vector<term, 2 * max_rank> terms_;
  index_t base_ = 0, reach_ = 0;
  int patience_ = 100000;
};

bool is_empty(extents_ref extents) { return std::ranges::find(extents, 0) != extents.end(); }

}  // namespace

bool may_overlap(const access& a, extents_ref a_extents, const access& b, extents_ref b_extents) {
  if (a.producer != access::memory || b.producer != access::memory || is_empty(a_extents) || is_empty(b_extents))
    return false;
  bounded_sum difference;
  for (std::size_t axis = 0; axis < a_extents.size(); ++axis) difference.add(a.strides[axis], 0, a_extents[axis] - 1);
  for (std::size_t axis = 0; axis < b_extents.size(); ++axis) difference.add(-b.strides[axis], 0, b_extents[axis] - 1);
  return difference.can_be_within(b.origin - a.origin - a.bytes + 1, b.origin - a.origin + b.bytes - 1);
}

bool may_overlap_itself(const access& a, extents_ref extents) {
  if (is_empty(extents)) return false;
  // Two indices that collide differ first on some axis, and by anything on the axes before it in memory order.
  for (std::size_t first = 0; first < extents.size(); ++first) {
    if (extents[first] == 1) continue;
    bounded_sum difference;
    difference.add(a.strides[first], 1, extents[first] - 1);
    for (std::size_t axis = 0; axis < first; ++axis)
      difference.add(a.strides[axis], 1 - extents[axis], extents[axis] - 1);
    if (difference.can_be_within(1 - a.bytes, a.bytes - 1)) return true;
  }
  return false;
}

}  // namespace etl_like::detail
