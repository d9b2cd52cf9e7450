// Seeded shapes and strides. They are run-time values, so their variety costs no compile time.
#pragma once

#include <numeric>
#include <utility>

#include "support/checks.hpp"

namespace suite {

// A linear congruential generator, whose numbers are the same with every standard library.
class dice {
 public:
  explicit dice(std::uint64_t seed) : state_(seed * 0x9e3779b97f4a7c15ULL) {}

  index_t below(index_t limit) {
    state_ = state_ * 6364136223846793005ULL + 1442695040888963407ULL;
    return static_cast<index_t>(state_ >> 33) % limit;
  }
  bool one_in(index_t n) { return below(n) == 0; }
  index_t pick(std::initializer_list<index_t> choices) { return choices.begin()[below(std::ssize(choices))]; }

 private:
  std::uint64_t state_;
};

// Extents at the edges of lanes, warps and folded rows, with at most `most` elements in all.
inline oracle::extents random_shape(dice& d, int rank, index_t most, bool may_be_empty = false) {
  oracle::extents shape(rank, 1);
  const auto random_axis = [&]() -> index_t& { return shape[d.below(rank)]; };
  for (int turn = 0; turn < 2 * rank; ++turn) {
    index_t& extent = random_axis();
    const index_t wanted = d.one_in(2)   ? d.pick({1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 10})
                           : d.one_in(4) ? d.pick({127, 128, 129, 255, 256, 257, 1023, 1025, 2049, 4100, 9000})
                                         : d.pick({15, 16, 17, 24, 31, 32, 33, 49, 63, 64, 65, 96, 100});
    if (oracle::count(shape) / extent * wanted <= most) extent = wanted;
  }
  if (may_be_empty && d.one_in(16)) random_axis() = 0;
  return shape;
}

// The same shape, with some extents set to 1.
inline oracle::extents thinned(dice& d, oracle::extents shape) {
  for (index_t& extent : shape) extent = d.one_in(2) ? 1 : extent;
  return shape;
}

struct layout {
  oracle::extents shape, strides;
  index_t start = 0;  // of the element whose indices are all 0
  index_t room = 0;   // elements in the storage
};

// Dense, or with axes that are permuted, padded, stepped, flipped and, if `may_repeat`, broadcast.
inline layout random_layout(dice& d, const oracle::extents& shape, bool may_repeat) {
  std::vector<std::size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  for (index_t swaps = d.pick({0, 0, 1, 3}); swaps > 0; --swaps) {
    const index_t first = d.below(std::ssize(order));
    std::swap(order[first], order[d.below(std::ssize(order))]);
  }
  const bool regular = d.one_in(2);
  layout result{shape, shape, regular ? 0 : d.below(4), 1};
  const index_t margin = result.start;
  for (const std::size_t axis : order) {
    if (!regular && d.one_in(8)) result.room *= 2;
    if (!regular && d.one_in(5)) result.room += 1 + d.below(3);
    const index_t direction = regular ? 1 : may_repeat && d.one_in(8) ? 0 : d.one_in(5) ? -1 : 1;
    result.strides[axis] = direction * result.room;
    if (direction < 0) result.start += std::max<index_t>(shape[axis] - 1, 0) * result.room;
    if (direction != 0) result.room *= std::max<index_t>(shape[axis], 1);
  }
  result.room += margin;
  return result;
}

// A view of random numbers, and the oracle's copy of its whole storage.
template <class T, int Rank>
struct sample {
  layout where;
  oracle::array memory;
  tensor<T, 1> storage;

  // Multiples of `unit`, which every type holds exactly, from 0 or from -100 up to 100.
  sample(dice& d, const layout& l, double unit = std::is_integral_v<T> ? 1 : 1.0 / 32)
      : where(l), memory({l.room}, oracle::numbers(l.room)) {
    for (double& value : memory.values)
      value = unit * static_cast<double>(std::is_unsigned_v<T> ? d.below(101) : d.below(201) - 100);
    storage = from_array<T, 1>(memory);
  }

  el::view<T, Rank, space> view(const layout& l) {
    el::shape_t<Rank> shape{}, strides{};
    std::copy(l.shape.begin(), l.shape.end(), shape.begin());
    std::copy(l.strides.begin(), l.strides.end(), strides.begin());
    return {storage.data() + l.start, shape, strides, storage.owner()};
  }
  el::view<T, Rank, space> view() { return view(where); }

  oracle::array values(const layout& l) const {
    oracle::array result(l.shape, {});
    for (const index_t at : oracle::offsets(l.shape, l.strides, l.start)) result.values.push_back(memory.values[at]);
    return result;
  }
  oracle::array values() const { return values(where); }

  // Writes `a`, broadcast, through `l` to the oracle's copy. Comparing the whole storage then also finds stray writes.
  void expect(const layout& l, const oracle::array& a) {
    const oracle::array wanted = oracle::broadcast(a, l.shape);
    const oracle::extents places = oracle::offsets(l.shape, l.strides, l.start);
    for (std::size_t i = 0; i < places.size(); ++i) memory.values[places[i]] = wanted.values[i];
  }
};

template <class T, int Rank>
sample<T, Rank> random_input(dice& d, const oracle::extents& shape) {
  return {d, random_layout(d, shape, true)};
}

using plain_formula = oracle::array (*)(const oracle::array& x, const oracle::array& w);

// An input x, a broadcast input w, and a destination that for some seeds is x itself or lies anywhere in its storage.
template <class T>
class trial {
  bool overlaps_, in_place_;
  layout from_, to_;
  sample<T, 4> apart_;

  static layout with_room_for(layout l, const layout& other) {
    l.room = std::max(l.room, other.room);
    return l;
  }

 public:
  sample<T, 4> x, w;

  trial(dice& d, const oracle::extents& shape)
      : overlaps_(d.one_in(2)),
        in_place_(overlaps_ && d.one_in(2)),
        from_(random_layout(d, shape, !in_place_)),
        to_(in_place_ ? from_ : random_layout(d, shape, false)),
        apart_(d, to_),
        x(d, with_room_for(from_, to_)),
        w(random_input<T, 4>(d, thinned(d, shape))) {}

  sample<T, 4>& y() { return overlaps_ ? x : apart_; }
  el::view<T, 4, space> destination() { return y().view(to_); }

  // The rest of the storage is compared apart and exactly, since its values would set the scale of the tolerance.
  void check(const oracle::array& wanted, double tolerance) {
    const oracle::array untouched = std::exchange(y().memory, to_array(y().storage));
    const oracle::array written = y().values(to_);
    CHECK_VALUES(written, oracle::broadcast(wanted, to_.shape), tolerance);
    const oracle::array whole = std::exchange(y().memory, untouched);
    y().expect(to_, written);
    CHECK_VALUES(whole, y().memory);
  }
};

}  // namespace suite
