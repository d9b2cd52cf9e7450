// Gathered terms that are summed, and scattered terms that are added, against plain loops.
#include "support/plans.hpp"
#include "support/tuning.hpp"

using namespace suite;

namespace {

template <class T, int Rank>
tensor<T, Rank> drawn(dice& d, const el::shape_t<Rank>& shape, index_t low, index_t high) {
  tensor<T, Rank> x(shape);
  for (index_t i = 0; i < x.size(); ++i) x.data()[i] = static_cast<T>(low + d.below(high - low));
  return x;
}

template <class T, class Index>
void check_rows(dice& d) {
  const index_t rows = 1 + d.below(90), terms = d.pick({1, 2, 3, 7, 9, 10, 64, 65}), length = 1 + d.below(50);
  const auto table = drawn<T, 1>(d, {2 * length}, -9, 9);
  const auto x = table[el::range{0, d.one_in(2) ? length : 2 * length, 1}][el::range{0, {}, d.pick({1, 1, 2})}];
  const auto values = drawn<T, 2>(d, {rows, terms}, -9, 9);
  const auto columns = drawn<Index, 2>(d, {rows, terms}, d.one_in(2) ? 0 : -x.size(), x.size());
  tensor<T, 1> wanted(rows);
  for (index_t i = 0; i < rows; ++i) {
    for (index_t k = 0; k < terms; ++k) wanted(i) += values(i, k) * x[columns(i, k)];
  }
  const auto is_wanted = [&](const tensor<T, 1>& found) { return el::all(found == wanted).item(); };
  CHECK(is_wanted(el::sum<1>(values * el::take(x, columns))));
  CHECK(is_wanted(el::sum<0>(el::take(x, el::eval(el::transpose(columns))) * el::transpose(values))));
  CHECK(is_wanted(el::roll(el::roll(el::sum<1>(el::take(x, columns) * values), 1), -1)));
  CHECK(is_wanted(el::sum<1>(el::roll<1>(el::eval(el::roll<1>(values, 1)), -1) * el::take(x, columns))));
}

}  // namespace

TEST_CASE("the rows of a sparse product") {
  for (int seed = 0; seed < seed_count(150); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const tuning_scope scope(random_tuning(d));
    seed % 2 == 0 ? check_rows<float, int>(d) : check_rows<double, index_t>(d);
  }
}

TEST_CASE("a take that is multiplied and summed stores nothing, and its sum may overflow on the way") {
  constexpr float large = 3e38F;
  const tensor<float, 1> x{large, -large};
  const tensor<int, 2> columns = el::broadcast_to(tensor<int, 1>{0, 0, 1}, el::shape_t<2>{50'000, 3});
  const tensor<float, 2> values = el::ones<float>(columns.shape());
  const auto product = el::sum<1>(values * el::take(x, columns));
  CHECK(el::explain(product).scratch_bytes == 0);
  CHECK(el::all(el::eval(product) == large).item());
}

TEST_CASE("scattered terms are added in their order, however the indices run") {
  for (int seed = 0; seed < seed_count(120); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const tuning_scope scope(random_tuning(d));
    const index_t rows = 400 + d.below(900), count = 1 + d.below(3000), width = 1 + d.below(5),
                  spread = d.pick({1, 5, 300, rows});
    tensor<int, 1> indices(count);
    for (index_t i = 0; i < count; ++i)
      indices(i) = static_cast<int>((i * rows / count + d.below(spread)) % rows - (d.one_in(2000) ? rows : 0));
    const tensor<float, 2> values = drawn<float, 2>(d, {count, width}, -999, 999) / 7;
    tensor<float, 2> added(rows, width), assigned(rows, width), wanted(rows, width), last(rows, width);
    for (index_t i = 0; i < count; ++i) {
      for (index_t c = 0; c < width; ++c) wanted[indices(i)](c) += last[indices(i)](c) = values(i, c);
    }
    el::scatter_add(added, indices, values);
    assigned[indices] = values;
    CHECK(el::all(added == wanted && assigned == last).item());
    indices(d.below(count)) = static_cast<int>(d.one_in(2) ? rows : -rows - 1);
    CHECK_THROWS_AS(el::scatter_add(added, indices, values), el::index_error);
    CHECK(el::all(added == wanted).item());
  }
}
