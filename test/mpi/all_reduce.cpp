// all_reduce of shards against the same reduction of the whole, which every rank can generate.
#include <doctest/doctest.h>

#include <cstring>
#include <etl_like/mpi.hpp>
#include <random>

#include "support/closeness.hpp"
#include "support/skip.hpp"

namespace el = etl_like;

namespace {

int own_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int rank_count() {
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

// Random cuts, the same on each rank; some shards are empty.
el::view<const float, 3> shard_of(const el::tensor<float, 3>& whole, std::mt19937& random) {
  std::vector<el::index_t> cuts{0, whole.extent(0)};
  while (std::ssize(cuts) <= rank_count()) cuts.push_back(static_cast<el::index_t>(random() % (whole.extent(0) + 1)));
  std::ranges::sort(cuts);
  return el::slice<0>(whole, cuts[own_rank()], cuts[own_rank() + 1]);
}

template <class T, int Rank>
bool same_bits_everywhere(const el::tensor<T, Rank>& own) {
  el::tensor<T, Rank> first = own;
  const auto bytes = static_cast<std::size_t>(own.size()) * sizeof(T);
  MPI_Bcast(first.data(), static_cast<int>(bytes), MPI_BYTE, 0, MPI_COMM_WORLD);
  return std::memcmp(first.data(), own.data(), bytes) == 0;
}

struct range_reducer {
  using state = std::array<float, 2>;  // the least and the greatest
  state identity() const { return {INFINITY, -INFINITY}; }
  state step(state s, float v) const { return merge(s, {v, v}); }
  state merge(state s, state t) const { return {std::min(s[0], t[0]), std::max(s[1], t[1])}; }
  float finish(state s, el::index_t count) const { return (s[1] - s[0]) / static_cast<float>(count); }
};

// As where machines' maths libraries round differently, `finish` depends on the rank.
struct local_finish : range_reducer {
  bool fails = false;
  float finish(state, el::index_t) const {
    return fails ? throw std::domain_error("mine") : static_cast<float>(own_rank());
  }
};

}  // namespace

TEST_CASE("every reduction matches that of the joined shards, with the same bits on each rank") {
  std::mt19937 random(5);
  for (int round = 0; round < 12; ++round) {
    el::tensor<float, 3> whole(round < 2 ? 700 : 2 + random() % 6, 1 + random() % 70, 1 + random() % 5);
    // Few distinct values, so that ties between ranks are common.
    for (float& v : whole) v = static_cast<float>(random() % 5) / 2;
    const auto shard = shard_of(whole, random);
    const auto check = [&](auto reduce) {
      const auto merged = el::mpi::all_reduce(MPI_COMM_WORLD, reduce(shard));
      const auto expected = el::reference(reduce(el::view<const float, 3>(whole)));
      CAPTURE(round);
      CHECK(same_bits_everywhere(merged));
      CHECK(merged.shape() == expected.shape());
      const oracle::closeness close(expected, 3e-6);
      CHECK(std::equal(merged.begin(), merged.end(), expected.begin(), expected.end(),
                       [&](double a, double b) { return close.accepts(a, b); }));
    };
    check([](auto x) { return el::sum(x); });
    check([](auto x) { return el::bias_batch_mean(x); });
    check([](auto x) { return el::var<0>(x, el::ddof{1}, el::keepdims); });
    check([](auto x) { return el::stddev<0, 2>(x); });
    check([](auto x) { return el::prod<0>(el::clip(x, 1.F, 1.001F)); });
    check([](auto x) { return el::min<0>(x); });
    check([](auto x) { return el::max<0, 1>(x); });
    check([](auto x) { return el::argmin(x); });
    check([](auto x) { return el::argmax<0>(x); });
    check([](auto x) { return el::any<0>(x); });
    check([](auto x) { return el::all<0>(x); });
    check([](auto x) { return el::count_nonzero<0>(x); });
    check([](auto x) { return el::asum(x); });
    check([](auto x) { return el::norm<0>(x); });
    check([](auto x) { return el::dot<0>(x, x); });
    check([](auto x) { return el::logsumexp<0, 1>(x); });
    check([](auto x) { return el::reduce<0>(x, range_reducer{}); });
  }
}

TEST_CASE("a mean weighs each shard by its size") {
  const el::tensor<float, 2> shard = el::full(static_cast<float>(own_rank()), own_rank() + 1, 3);
  el::tensor<float, 1> mu = el::mpi::all_reduce(MPI_COMM_WORLD, el::bias_batch_mean(shard));
  CHECK(mu(2) == doctest::Approx(2.0 * (rank_count() - 1) / 3));
}

TEST_CASE("with no elements on any rank, a sum is 0 and a maximum throws") {
  const el::tensor<float, 3> none(0, 2, 2);
  CHECK(el::mpi::all_reduce(MPI_COMM_WORLD, el::sum(none)).item() == 0);
  CHECK_THROWS_AS(el::mpi::all_reduce(MPI_COMM_WORLD, el::min<0>(none)), el::shape_error);
}

TEST_CASE("ranks that disagree all throw, and the next call works" * doctest::test_suite("several")) {
  if (rank_count() == 1) return suite::skip("one rank cannot disagree");
  const bool odd_one = own_rank() == rank_count() - 1;
  const el::tensor<float, 3> x(2, odd_one ? 4 : 3, 1), same(2, 3, 1);
  CHECK_THROWS_WITH_AS(el::mpi::all_reduce(MPI_COMM_WORLD, el::min<0>(x)), doctest::Contains("[2, 3, 1] and [2, 4, 1]"),
                       el::shape_error);
  CHECK_THROWS_AS(el::mpi::all_reduce(MPI_COMM_WORLD, el::argmin(x)), el::shape_error);
  const auto check_differ = [&](const char* what, const auto& usual, const auto& odd) {
    const auto call = [](const auto& reduction) { el::mpi::all_reduce(MPI_COMM_WORLD, reduction); };
    CHECK_THROWS_WITH_AS(odd_one ? call(odd) : call(usual), doctest::Contains(what), el::shape_error);
  };
  check_differ("the reduction", el::min<0>(same), el::sum(same));
  check_differ("the reduced axes", el::sum<0>(same), el::sum(same));
  check_differ("ddof", el::var<0>(same), el::var<0>(same, el::ddof{1}));
  check_differ("the reducer's type", el::reduce<0>(same, range_reducer{}), el::reduce<0>(same, local_finish{}));
  check_differ("the element type", el::min<0>(same), el::min<0>(el::tensor<el::half, 3>(2, 3, 1)));
  CHECK(el::mpi::all_reduce(MPI_COMM_WORLD, el::sum(el::ones<float>(2))).item() ==
        2.F * static_cast<float>(rank_count()));
}

TEST_CASE("a function that throws on one rank ends the call on all") {
  const bool failing = own_rank() == 0;
  const auto doomed = el::sum(
      el::map([failing](float v) { return failing ? throw std::domain_error("mine") : v; }, el::ones<float>(3)));
  if (failing) {
    CHECK_THROWS_AS(el::mpi::all_reduce(MPI_COMM_WORLD, doomed), std::domain_error);
  } else {
    CHECK_THROWS_WITH_AS(el::mpi::all_reduce(MPI_COMM_WORLD, doomed), doctest::Contains("rank 0"), el::mpi::error);
  }
}

TEST_CASE("each result is finished on one rank, and a failure there ends the call on all") {
  const el::tensor<float, 3> x(2, 9, 1);
  CHECK(same_bits_everywhere(el::mpi::all_reduce(MPI_COMM_WORLD, el::reduce<0>(x, local_finish{}))));
  const auto doomed = el::reduce<0>(x, local_finish{{}, own_rank() == 0});
  if (own_rank() == 0) {
    CHECK_THROWS_AS(el::mpi::all_reduce(MPI_COMM_WORLD, doomed), std::domain_error);
  } else {
    CHECK_THROWS_AS(el::mpi::all_reduce(MPI_COMM_WORLD, doomed), el::mpi::error);
  }
}

TEST_CASE("a formula that cannot be built on one rank ends the call on all") {
  const el::tensor<float, 1> mu(3);
  el::tensor<float, 2> shard = el::ones<float>(2, own_rank() == 0 ? 4 : 3);
  const auto call = [&] {
    auto total = el::mpi::all_reduce(MPI_COMM_WORLD, [&] { return el::sum<0>(shard - mu); });
    return total;
  };
  if (own_rank() == 0) {
    CHECK_THROWS_AS(call(), el::shape_error);
  } else {
    CHECK_THROWS_WITH_AS(call(), doctest::Contains("rank 0"), el::mpi::error);
  }
  shard = el::ones<float>(2, 3);
  CHECK(call()(2) == 2.F * static_cast<float>(rank_count()));
}

TEST_CASE("more results than one exchange carries, with small states and large") {
  const el::index_t count = 600'001;
  const el::tensor<float, 3> shard = el::reshape(el::arange<float>(count) + own_rank(), 1, count, 1);
  const auto least = el::mpi::all_reduce(MPI_COMM_WORLD, el::min<0>(shard));
  const auto places = el::mpi::all_reduce(MPI_COMM_WORLD, el::argmax<0>(shard));
  el::index_t wrong = 0;
  for (el::index_t i = 0; i < count; ++i) wrong += least(i, 0) != static_cast<float>(i);
  CHECK(wrong == 0);
  CHECK(std::ranges::count(places, rank_count() - 1) == count);
}
