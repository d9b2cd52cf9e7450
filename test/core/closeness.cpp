// The comparison that the other tests rely on must be able to fail.
#include <doctest/doctest.h>

#include "support/oracle.hpp"

namespace {

bool matches(const oracle::numbers& got, const oracle::numbers& wanted, double tolerance) {
  return oracle::difference({{}, got}, {{}, wanted}, tolerance).empty();
}

}  // namespace

TEST_CASE("a tolerance follows the size of the wanted values") {
  for (const double unit : {1e-30, 1e-6, 1.0}) {
    CAPTURE(unit);
    const oracle::numbers wanted{unit, 0, -2 * unit, oracle::inf, oracle::nan};
    CHECK(matches({1.00001 * unit, 1e-5 * unit, -2 * unit, oracle::inf, oracle::nan}, wanted, 2e-5));
    CHECK_FALSE(matches({1.0001 * unit, 0, -2 * unit, oracle::inf, oracle::nan}, wanted, 2e-5));
    CHECK_FALSE(matches({0, 0, 0, oracle::inf, oracle::nan}, wanted, 2e-5));
  }
}

TEST_CASE("a large or special value excuses nothing") {
  CHECK_FALSE(matches({1e30, 0}, {1e30, 1}, 1e-3));
  CHECK_FALSE(matches({1}, {oracle::inf}, 1e-3));
  CHECK_FALSE(matches({1}, {oracle::nan}, 1e-3));
  CHECK_FALSE(matches({oracle::nan}, {1}, 1e-3));
}
