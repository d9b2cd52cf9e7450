// The scaled sum, as a formula and as a run-time list. test/primitives holds it to oneDNN itself.
#include "support/tuning.hpp"

using namespace suite;

namespace {

template <int Rank>
using any_views = std::vector<el::any_view<Rank, space>>;

// Sources of random types and layouts, whose sum is exact in float.
struct mixed_terms {
  std::vector<float> scales;
  any_views<3> sources;
  oracle::array total;

  mixed_terms(dice& d, const oracle::extents& shape) : total(oracle::broadcast(0.0, shape)) {
    for (index_t count = d.pick({1, 2, 3, 8, 9, 16, 23}); count > 0; --count) {
      constexpr std::array adders{
          &mixed_terms::add<float>,         &mixed_terms::add<el::bfloat16>,  &mixed_terms::add<el::half>,
          &mixed_terms::add<std::int8_t>,   &mixed_terms::add<std::uint8_t>,  &mixed_terms::add<std::int32_t>,
          &mixed_terms::add<std::int16_t>,  &mixed_terms::add<std::uint16_t>, &mixed_terms::add<std::uint32_t>,
          &mixed_terms::add<std::uint64_t>, &mixed_terms::add<std::int64_t>,  &mixed_terms::add<double>};
      (this->*adders[d.below(d.one_in(8) ? 12 : 9)])(d);
    }
  }

  template <class T>
  void add(dice& d) {
    auto source = random_input<T, 3>(d, total.shape);
    include(d, source.view(), source.values());
  }

  void include(dice& d, const el::any_view<3, space>& source, const oracle::array& values) {
    scales.push_back(static_cast<float>(d.below(17) - 8) / 4);
    sources.push_back(source);
    for (std::size_t i = 0; i < values.values.size(); ++i) total.values[i] += scales.back() * values.values[i];
  }
};

}  // namespace

TEST_CASE("scaled sum: integers round ties to even and saturate") {
  const tensor<float, 1> a{1, 3, 100, -100}, b{1, 0, 100, -100};
  const std::vector<float> scales{0.5F, 2.F};
  const std::vector sources{a, b};
  CHECK_VALUES(el::scaled_sum({0.5F, 2.F}, a, b), vec({2.5, 1.5, 250, -250}));
  CHECK_VALUES(el::scaled_sum(scales, sources), vec({2.5, 1.5, 250, -250}));
  CHECK_VALUES(el::scaled_sum<std::int8_t>(scales, a, b), vec({2, 2, 127, -128}));
  CHECK_VALUES(el::scaled_sum<std::uint8_t>(scales, sources), vec({2, 2, 250, 0}));

  const std::vector<tensor<float, 1>> extremes{{suite::nan, suite::inf, -suite::inf, 3e9F, -2.5F}};
  const oracle::array wanted = vec({0, 2147483647, -2147483648.0, 2147483647, -2});
  CHECK_VALUES(el::scaled_sum<std::int32_t>({1}, extremes), wanted);
  CHECK_VALUES(el::scaled_sum<std::int32_t>({1}, extremes[0]), wanted);
}

TEST_CASE("scaled sum: narrow sources are widened, and the total is rounded once") {
  const tensor<el::bfloat16, 1> big{el::bfloat16(256.F)};
  const tensor<std::int8_t, 1> one{1};
  CHECK_VALUES(el::scaled_sum<el::bfloat16>({1, 1, 1}, big, one, one), vec({258}));
  CHECK_VALUES(el::scaled_sum<el::bfloat16>({1, 1, 1}, any_views<1>{big, one, one}), vec({258}));
  static_assert(std::same_as<el::value_t<decltype(el::scaled_sum({1}, one))>, float>);
}

TEST_CASE("scaled sum: a double source makes it compute in double") {
  const tensor<double, 1> fine{1 + 0x1p-40};
  const tensor<float, 1> one{1};
  CHECK_VALUES(el::scaled_sum({1, -1}, fine, one), vec({0x1p-40}));
  CHECK_VALUES(el::scaled_sum({1, -1}, any_views<1>{fine, one}), vec({0x1p-40}));
  CHECK_VALUES(el::scaled_sum({0.1}, std::vector{fine}), vec({0.1 * (1 + 0x1p-40)}));
  static_assert(std::same_as<el::value_t<decltype(el::scaled_sum({1, 1}, one, fine))>, double>);
}

TEST_CASE("scaled sum: a list is lazy, keeps its sources alive, and is an operand like any other") {
  tensor<float, 1> y{1, 2, 3, 4};
  const tensor<bool, 1> odd{true, false, true, false};
  const auto total = el::scaled_sum({1, 2, 100}, any_views<1>{y, tensor<std::int16_t, 1>{1, 1, 1, 1}, odd});
  const tensor<float, 1> later{5, 6, 7, 8};
  y = later;
  CHECK_VALUES(total + 1, vec({108, 9, 110, 11}));
  CHECK(el::reference(total)(2) == 109);
  CHECK(el::explain(y, total).scratch_bytes == 0);

  const auto square = el::reshape(el::flip(y), 2, 2);
  CHECK_VALUES(el::scaled_sum({2}, std::vector{square}), shaped({2, 2}, {16, 14, 12, 10}));
  CHECK_THROWS_AS(any_views<1>{el::reshape(el::transpose(square), 4)}, el::shape_error);

  // The second half reads what the first would already have overwritten.
  tensor<float, 1> z{1, 2, 3, 4};
  z = el::concatenate(el::slice<0>(y, 0, 2), el::scaled_sum({10}, std::vector{el::slice<0>(z, 0, 2)}));
  CHECK_VALUES(z, vec({5, 6, 10, 20}));
}

TEST_CASE("scaled sum: bad arguments throw, and no elements is no error") {
  const tensor<float, 1> a(3), b(1), none(0);
  using list = std::vector<tensor<float, 1>>;
  CHECK_THROWS_WITH_AS(el::scaled_sum({1, 1}, a, b),
                       "scaled_sum: the shapes [3] and [1] differ, and sources are not broadcast", el::shape_error);
  CHECK_THROWS_AS(el::scaled_sum({1}, a, a), el::shape_error);
  CHECK_THROWS_AS(el::scaled_sum({1, 1}, list{a, b}), el::shape_error);
  CHECK_THROWS_AS(el::scaled_sum({1, 1, 1}, list{a, a}), el::shape_error);
  CHECK_THROWS_AS(el::scaled_sum(std::vector<float>{}, list{}), el::shape_error);
  CHECK_VALUES(el::scaled_sum({1, 1}, none, none), vec({}));
  CHECK_VALUES(el::scaled_sum(std::vector<float>(10), list(10, none)), vec({}));
}

TEST_CASE("scaled sum: any count, types and layouts, into any destination, which may overlap a source") {
  for (int seed = 0; seed < seed_count(120); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const tuning_scope sizes(random_tuning(d));
    const oracle::extents shape = random_shape(d, 3, 3000, true);
    mixed_terms terms(d, shape);

    oracle::array bytes = terms.total;
    for (double& value : bytes.values) value = std::clamp(std::nearbyint(value), -128.0, 127.0);
    CHECK_VALUES(el::scaled_sum<std::int8_t>(terms.scales, terms.sources), bytes);

    layout to = random_layout(d, shape, false);
    const layout from = d.one_in(2) ? to : random_layout(d, shape, true);
    to.room = std::max(to.room, from.room);
    sample<float, 3> y(d, to);
    if (!d.one_in(3)) {
      terms.include(d, y.view(from), y.values(from));
      const index_t place = d.below(std::ssize(terms.scales));
      std::swap(terms.scales[place], terms.scales.back());
      std::swap(terms.sources[place], terms.sources.back());
    }
    y.view() = el::scaled_sum(terms.scales, terms.sources);
    y.expect(to, terms.total);
    CHECK_VALUES(y.storage, y.memory);
  }
}
