// The short cut for small statements gives what the scheduler gives, on any layout.
#include "support/tuning.hpp"

using namespace suite;

namespace {

using window = el::view<std::int64_t, 3>;

window window_on(tensor<std::int64_t, 1>& storage, const layout& l, index_t shift) {
  return {storage.data() + shift + l.start,
          {l.shape[0], l.shape[1], l.shape[2]},
          {l.strides[0], l.strides[1], l.strides[2]}};
}

// The operands and the destination lie in one tensor, and may overlap.
void check_against_scheduler(void (*statement)(const window& y, const window& a, const window& b)) {
  for (int seed = 0; seed < seed_count(400); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    oracle::extents shape = random_shape(d, 3, 300);
    if (d.one_in(2)) shape[0] = 1;
    const layout y = random_layout(d, shape, false), a = d.one_in(2) ? y : random_layout(d, shape, true),
                 b = random_layout(d, thinned(d, shape), true);
    const index_t a_shift = d.pick({0, 1, y.room}), b_shift = d.pick({0, y.room, y.room});
    const auto result = [&](index_t flat_elements) {
      const tuning_scope scope({.flat_elements = flat_elements});
      tensor<std::int64_t, 1> storage = el::arange(y.room + std::max(a.room, b.room)) * 7919 % 101;
      statement(window_on(storage, y, 0), window_on(storage, a, a_shift), window_on(storage, b, b_shift));
      return to_array(storage);
    };
    CHECK_VALUES(result(el::detail::cpu::tuning{}.flat_elements), result(0));
  }
}

}  // namespace

TEST_CASE("small statements") {
  using el::keepdims;
  check_against_scheduler([](const window& y, const window& a, const window& b) { y = a * 3 + b; });
  check_against_scheduler([](const window& y, const window& a, const window& b) {
    y = a - el::sum<2>(a + b, keepdims) * 2 + el::max<0, 1>(a) + el::sum(b) - el::sum(a);
  });
  check_against_scheduler([](const window& y, const window& a, const window&) {
    y[0] = el::expand_dims<1>(el::argmax<1>(a[0])) + el::flip(el::argmin<0>(a[0])) + el::argmax(a).item();
  });
}
