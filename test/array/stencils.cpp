// Chains of stencils, whose links each tile computes for itself, against plain loops.
#include <atomic>
#include <functional>

#include "support/plans.hpp"
#include "support/tuning.hpp"

using namespace suite;

namespace {

using field = el::formula<double, 2>;
constexpr el::range mid{1, -1}, low{0, -2}, high{2};

// A formula, and its value.
struct known {
  field lazy;
  oracle::array value;

  index_t rows() const { return value.shape[0]; }
  index_t columns() const { return value.shape[1]; }
  // Around a torus.
  double operator()(index_t i, index_t j) const {
    return value.values[(i % rows() + rows()) % rows() * columns() + (j % columns() + columns()) % columns()];
  }
};

known linked(const field& lazy, const std::function<double(index_t, index_t)>& at) {
  known made{lazy, {{lazy.extent(0), lazy.extent(1)}, {}}};
  for (index_t i = 0; i < lazy.size(); ++i) made.value.values.push_back(at(i / lazy.extent(1), i % lazy.extent(1)));
  return made;
}

field relaxed(const field& u) { return el::pad(u(low, mid) + u(high, mid) - u(mid, low) + u(mid, high), 1, 1, 2); }

// All the values are whole numbers, so any order of adding gives the same.
known next_link(dice& d, const known& x, const known& other) {
  const index_t rows = x.rows(), columns = x.columns(), down = d.below(5) - 2, right = d.pick({-1, 1, 3, columns / 2});
  const index_t size = 1 + d.below(std::min<index_t>(rows, 5));
  const auto window = [&](auto term) {
    double total = 0;
    for (index_t k = 0; k < size; ++k) total += term(k);
    return total;
  };
  switch (d.below(9)) {
    case 0:
      if (rows < 3 || columns < 3) return x;
      return linked(relaxed(x.lazy), [&](index_t i, index_t j) {
        const bool is_edge = i % (rows - 1) == 0 || j % (columns - 1) == 0;
        return is_edge ? 2 : x(i - 1, j) + x(i + 1, j) - x(i, j - 1) + x(i, j + 1);
      });
    case 1:
      return linked(el::roll<0, 1>(x.lazy, down, right) - x.lazy + el::roll<1>(other.lazy, -1)(0, 0),
                    [&](index_t i, index_t j) { return x(i - down, j - right) - x(i, j) + other(0, 1); });
    case 2:
      return linked(el::sum<2>(el::sliding_window<0>(x.lazy, size)),
                    [&](index_t i, index_t j) { return window([&](index_t k) { return x(i + k, j); }); });
    case 3:
      return linked(el::sum<2>(el::sliding_window<1>(el::pad<1>(x.lazy, size - 1, 0, el::wrap), size)),
                    [&](index_t i, index_t j) { return window([&](index_t k) { return x(i, j - k); }); });
    case 4:
      if (columns < 4) return x;
      return linked(x.lazy(el::range{}, el::range{0, -2, 2}) + x.lazy(el::range{}, el::range{2, {}, 2}),
                    [&](index_t i, index_t j) { return x(i, 2 * j) + x(i, 2 * j + 2); });
    case 5:
      return linked(el::flip<1>(x.lazy) + el::roll<0>(x.lazy, 1),
                    [&](index_t i, index_t j) { return x(i, -1 - j) + x(i - 1, j); });
    case 6:
      return linked(el::transpose(el::concatenate<0>(x.lazy + 1, x.lazy[el::range{0, 1}])),
                    [&](index_t i, index_t j) { return j < rows ? x(j, i) + 1 : x(0, i); });
    case 7:
      return linked(el::roll(x.lazy * 2, right), [&](index_t i, index_t j) {
        const index_t flat = (i * columns + j - right + 3 * rows * columns) % (rows * columns);
        return 2 * x(flat / columns, flat % columns);
      });
    default:
      return linked(el::roll<0, 1>(x.lazy, 1, 1) + el::roll<0, 1>(x.lazy, -1, -1),
                    [&](index_t i, index_t j) { return x(i - 1, j - 1) + x(i + 1, j + 1); });
  }
}

void check_chain(dice d) {
  sample<double, 2> input(d, random_layout(d, random_shape(d, 2, 2500), false), 1);
  std::vector<known> chain{{input.view(), input.values()}};
  for (index_t links = 1 + d.below(7); links > 0; --links)
    chain.push_back(next_link(d, chain.back(), chain[d.below(std::ssize(chain))]));
  const known &last = chain.back(), &middle = chain[d.below(std::ssize(chain))];
  tensor<double, 2> first, second, totals;
  el::tie(first, second, totals) = std::tuple{last.lazy, middle.lazy * 2, el::sum<0>(last.lazy, el::keepdims)};
  CHECK_VALUES(first, last.value);
  CHECK_VALUES(second, middle.value * 2);
  CHECK_VALUES(totals, oracle::reduce(oracle::sum, last.value, {0}));
  if (last.value.shape != input.where.shape) return;
  input.view().assign(last.lazy);
  input.expect(input.where, last.value);
  CHECK_VALUES(input.storage, input.memory);
}

}  // namespace

TEST_CASE("a chain of stencils has the values of plain loops, when it is planned and when its plan is used again") {
  for (int seed = 0; seed < seed_count(400); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const tuning_scope scope(random_tuning(d));
    check_chain(d);
    check_chain(d);
  }
}

TEST_CASE("a chain of stencils is one pass, with only a tile of each link") {
  const tensor<double, 2> x(2000, 2000);
  field fixed_edges = x, periodic = x;
  for (int step = 0; step < 6; ++step) {
    fixed_edges = relaxed(fixed_edges);
    periodic = periodic + el::roll<0, 1>(periodic, 1, -1);
  }
  for (const field& u : {fixed_edges, periodic}) {
    const el::explanation plan = el::explain(u);
    CAPTURE(plan.str());
    CHECK(plan.passes == 1);
    CHECK(plan.scratch_bytes < 1 << 20);
    CHECK(stages_named(plan, "map") >= 5);
  }
}

TEST_CASE("the manual's Jacobi steps") {
  tensor<double, 2> x(19, 19), y;
  x(9, 9) = 1;
  constexpr el::range inner{1, -1}, before{0, -2}, after{2};
  el::formula<double, 2> u = x;
  for (int step = 0; step < 8; ++step)
    u = el::pad(0.25 * (u(before, inner) + u(after, inner) + u(inner, before) + u(inner, after)), 1, 1);
  y = u;
  CHECK(y(9, 9) == 70.0 * 70 / 65536);  // the chance that a random walk is home after eight steps
}

TEST_CASE("a window of several axes needs no temporary of the image's size") {
  for (const auto& [side, taps] : {std::pair{1920, 5}, {2048, 9}, {4096, 7}, {1000, 3}}) {
    const el::explanation plan =
        el::explain(el::correlate(tensor<float, 2>(side, side), tensor<float, 2>(taps, taps), el::reflect));
    CAPTURE(plan.str());
    CHECK(plan.scratch_bytes < 1 << 20);
  }
}

TEST_CASE("a link that would be computed many times is stored, and explain counts its pass") {
  const tensor<double, 2> x(2000, 2000);
  const field first = x(low, mid) + x(high, mid);
  const el::explanation plan = el::explain(first(mid, mid) + el::flip(first)(mid, mid) +
                                           el::transpose(first)(el::range{1, 1997}, el::range{1, 1997}));
  CAPTURE(plan.str());
  CHECK(plan.passes == 2);
  CHECK(plan.scratch_bytes >= 1998 * 1998 * sizeof(double));
}

TEST_CASE("a reduction between links does not make the chain start again") {
  const tensor<double, 2> x(500, 500);
  field u = x;
  for (int step = 0; step < 8; ++step) u = u + el::roll<0>(u, 1) * el::sum(el::roll<1>(u, 1) * u);
  CHECK(stages_named(el::explain(u), "map") <= 2 * 8);
}

TEST_CASE("a user's function under a stencil is called once for each element") {
  std::atomic<index_t> calls{0};
  const tensor<double, 2> x(600, 600);
  const field counted = el::map([&](double value) { return ++calls, value; }, x);
  CHECK(el::sum(relaxed(relaxed(counted))).item() != 0);
  CHECK(calls <= x.size());
}

TEST_CASE("short sums that overflow on the way still have their values") {
  constexpr float large = 3e38F;
  const tensor<float, 2> x = el::broadcast_to(tensor<float, 2>{{large}, {large}, {-large}}, el::shape_t<2>{3, 40'000});
  CHECK(el::all(el::eval(el::sum<0>(x)) == large).item());
}

TEST_CASE("a stencil in place has the old values, and needs no temporary if it stays within its rows") {
  for (int seed = 0; seed < seed_count(300); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const tuning_scope scope(random_tuning(d));
    const el::shape_t<3> shape{3 + d.below(9), 3 + d.below(20), 3 + d.below(40)};
    tensor<double, 3> x = el::reshape(el::arange<double>(shape[0] * shape[1] * shape[2]), shape), old = x;
    const auto any = [&](bool moves) { return !moves || d.one_in(3) ? mid : d.one_in(2) ? low : high; };
    const el::range i = any(d.one_in(4)), j = any(d.one_in(2)), k = any(true);
    const bool turns = d.one_in(4);
    const auto turned = [&](auto v) { return turns ? el::flip<2>(v) : v; };
    x(mid, mid, mid) = 2 * turned(x(i, j, k)) - x(mid, mid, el::range{0, 1});
    CHECK(el::all(x(mid, mid, mid) == 2 * turned(old(i, j, k)) - old(mid, mid, el::range{0, 1})).item());
  }
  tensor<double, 2> rows(20'000, 256);
  CHECK(el::explain(rows(el::range{}, mid), rows(el::range{}, low) + rows(el::range{}, high)).scratch_bytes < 1 << 19);
}

TEST_CASE("a coefficient of several columns is worked out once for each row") {
  for (const index_t rows : {3, 3000}) {
    const tensor<double, 2> a = el::reshape(el::arange<double>(rows), rows, 1), b = a + 1,
                            x = el::ones<double>(rows, 40);
    const auto scaled = (2 * a * b - 3 * a) * x;
    CHECK(stages_named(el::explain(scaled), "map") == 1);
    const tensor<double, 2> y = scaled, unstaged = (2 * a * b - 3 * a) * b;
    CHECK((y(2, 39) == 6 && unstaged(2, 0) == 18));
  }
}
