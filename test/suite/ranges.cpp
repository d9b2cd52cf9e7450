// The ends and middles of arange and linspace.
#include "support/layouts.hpp"

using namespace suite;

TEST_CASE("arange never reaches its stop") {
  CHECK_VALUES(el::arange(0.F, 0.3F, 0.1F), vec({0, 0.1F, 0.2F}));
  CHECK_VALUES(el::arange(0.F, -0.3F, -0.1F), vec({0, -0.1F, -0.2F}));
  CHECK(el::arange(0, 0.3F, 0.1).size() == 3);
  CHECK(el::arange(1.0, 1.3, 0.1).size() == 3);
  int miscounted = 0;
  for (int hundredths = 1; hundredths < 100; ++hundredths) {
    for (int count = 1; count <= 50; ++count) {
      const double step = hundredths / 100.0, stop = count * hundredths / 100.0;
      miscounted += el::arange(0., stop, step).size() != count;
      miscounted += el::arange(0.F, static_cast<float>(stop), static_cast<float>(step)).size() != count;
      miscounted += el::arange(0., stop + 1e-9, step).size() != count + 1;
    }
  }
  CHECK(miscounted == 0);
  // The last value rounds to the stop here too, but is a whole step short of it.
  CHECK(el::arange(0.F, 2e7F, 1.F).size() == 20'000'000);
  CHECK_VALUES(el::arange(-0x3p1022, 0x3p1022, 0x1p1023), vec({-0x3p1022, -0x1p1022, 0x1p1022}));
}

TEST_CASE("linspace has exact ends, and a symmetric range symmetric values") {
  CHECK(fetch(el::linspace(-1.0, 1.0, 21))(10) == 0);
  CHECK_VALUES(el::linspace(-1.5e308, 1.5e308, 3), vec({-1.5e308, 0, 1.5e308}));
  CHECK_VALUES(el::linspace(5e-324, 1e308, 2), vec({5e-324, 1e308}));
  for (index_t count = 2; count < 120; count += 3) {
    const oracle::numbers values = to_array(el::linspace(-0.7, 0.7, count)).values;
    CHECK(values.front() == -0.7);
    CHECK(std::is_sorted(values.begin(), values.end()));
    CHECK(std::equal(values.begin(), values.end(), values.rbegin(), [](double a, double b) { return a == -b; }));
    CHECK_VALUES(el::linspace(0.0, 3.0 * static_cast<double>(count - 1), count), counting({count}) * 3);
    CHECK_VALUES(el::linspace(0.1, 0.1, count), oracle::broadcast(0.1, {count}));
  }
}

TEST_CASE("linspace of 64-bit integers is exact") {
  __extension__ using huge = __int128;
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  dice d(1);
  for (int turn = 0; turn < 100; ++turn) {
    const auto end = [&] { return d.pick({0, -7, 1000, (1LL << 53) + 1, most, -most - 1}); };
    const std::int64_t start = end(), stop = end(), gaps = d.pick({1, 2, 7, 100});
    std::vector<std::int64_t> wanted;
    for (index_t i = 0; i <= gaps; ++i)
      wanted.push_back(static_cast<std::int64_t>((huge{start} * (gaps - i) + huge{stop} * i) / gaps));
    const auto got = fetch(el::linspace<std::int64_t>(start, stop, gaps + 1));
    CHECK(std::equal(got.begin(), got.end(), wanted.begin(), wanted.end()));
  }
  const auto falling = fetch(el::linspace<std::uint64_t>(~0ULL, 0, 3));
  CHECK((falling(0) == ~0ULL && falling(1) == ~0ULL / 2 && falling(2) == 0));
}
