// Joins and takes that the CPU never stores, against their stored values, under every tiling.
#include "support/plans.hpp"
#include "support/tuning.hpp"

using namespace suite;

namespace {

using grid = tensor<float, 2>;
using lazy_grid = el::formula<float, 2>;

// One random step, which keeps the shape.
lazy_grid step(dice& d, const lazy_grid& x, const lazy_grid& other) {
  const index_t rows = x.extent(0), columns = x.extent(1), before = d.below(4), after = d.below(4),
                start = d.below(before + after + 1);
  const auto mode = static_cast<el::pad_mode>(d.below(3));
  const auto indices = [&](index_t count, index_t extent) {
    tensor<int, 1> chosen(count);
    for (int& index : chosen) index = static_cast<int>(d.below(2 * extent) - extent);
    return chosen;
  };
  switch (d.below(11)) {
    case 0: return el::roll<0>(x, d.below(9) - 4);
    case 1: return el::roll(x, d.below(99));
    case 2: return el::pad(x, before, after, mode)(el::range{start, start + rows}, el::range{after, after + columns});
    case 3: return el::slice<1>(el::flip(el::pad<1>(x, before, after, 3)), start, start + columns);
    case 4: return el::max<2>(el::sliding_window<1>(el::pad<1>(x, before, after, mode), before + after + 1));
    case 5: return el::take<0>(x, indices(rows, rows));
    case 6: return el::take<1>(x, indices(columns, columns));
    case 7: return el::slice<1>(el::concatenate<1>(x, other), 0, 2 * columns, 2);
    case 8: return x - el::sum<1>(el::concatenate<1>(x, other), el::keepdims) * el::eye<float>(1);
    case 9: return el::transpose(el::roll<0>(el::transpose(other), 1));
    default: return x + other;
  }
}

}  // namespace

TEST_CASE("a chain of joins and takes has the values that storing each link gives") {
  for (int seed = 0; seed < seed_count(400); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const oracle::extents shape = random_shape(d, 2, 1500);
    sample<float, 2> input(d, random_layout(d, shape, false), 1);
    const auto x = input.view();
    x = x % 3;
    std::vector<lazy_grid> fused{x}, stored{grid(x)};
    for (index_t links = 1 + d.below(6); links > 0; --links) {
      const auto other = static_cast<std::size_t>(d.below(std::ssize(fused)));
      dice same = d;
      fused.push_back(step(d, fused.back(), fused[other]));
      stored.emplace_back(el::eval(step(same, stored.back(), stored[other])));
    }
    const tuning_scope scope(random_tuning(d));
    CHECK_VALUES(el::argmax<0>(fused.back()), to_array(el::argmax<0>(stored.back())));
    x = fused.back() + x;
    CHECK_VALUES(x, to_array(stored.back() + stored.front()), 1e-5);
  }
}

TEST_CASE("they take one pass and no temporary of the input's size") {
  const grid u(1024, 1024);
  grid out(1024, 1024);
  const tensor<int, 1> order(1024);
  const auto check = [](const el::explanation& plan) {
    CAPTURE(plan.str());
    CHECK(plan.passes == 1);
    CHECK(plan.scratch_bytes < 512 << 10);
  };
  check(el::explain(out, el::roll<0>(u, 1) + el::roll<1>(u, -1)));
  const auto framed = el::pad(u, 1, 1);
  check(el::explain(out, framed(el::range{2}, el::range{1, -1}) + framed(el::range{1, -1}, el::range{2})));
  check(el::explain(out, el::max<2>(el::sliding_window<1>(el::pad<1>(u, 2, 2, el::edge), 5))));
  check(el::explain(out, el::take<0>(u, order) + u));
  check(el::explain(el::sum(el::concatenate<0>(u + u, u))));
  check(el::explain(el::sum(el::concatenate<0>(std::vector{u, u}))));
  CHECK(el::explain(out, el::roll<0>(out, 1) + u).scratch_bytes >= 4 << 20);
}

TEST_CASE("long lists and deep chains stay quick") {
  const std::vector parts(3000, grid{{1, 2}});
  CHECK(el::sum(el::concatenate<0>(parts)).item() == 9000);
  CHECK_VALUES(el::concatenate<0>(parts), oracle::broadcast(vec({1, 2}), {3000, 2}));
  lazy_grid h = grid{{1, 0, 0, 0}};
  for (int turn = 0; turn < 100; ++turn) h = lazy_grid(el::roll<1>(h, 1) + el::roll<1>(h, -1)) - el::roll<1>(h, 1);
  CHECK_VALUES(h, shaped({1, 4}, {1, 0, 0, 0}));
}

TEST_CASE("a bad index in a fused take leaves the destination as it was") {
  grid x{{1, 2}};
  CHECK_THROWS_AS((x = el::take<1>(x, tensor<int, 1>{0, 2}) + x), el::index_error);
  CHECK_THROWS_AS((x = el::take<1>(x, tensor<std::uint64_t, 1>{0, ~0ULL}) + x), el::index_error);
  CHECK_VALUES(x, shaped({1, 2}, {1, 2}));
}
