// The one meaning that a tolerance has in these tests.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>

namespace oracle {

// A value may be off by tolerance * (|wanted| + scale). The scale leaves room for results that nearly cancel. It is
// the mean magnitude of the finite wanted values, so that no set of them is small enough for zeros to match it, and at
// most 1, so that one large value does not excuse errors in the rest.
class closeness {
 public:
  template <class Range>
  closeness(const Range& all_wanted, double tolerance) : tolerance_(tolerance) {
    if (tolerance == 0) return;
    double total = 0, count = 0;
    for (const auto& value : all_wanted) {
      const double magnitude = magnitude_of(value);
      if (!std::isfinite(magnitude)) continue;
      total += magnitude;
      ++count;
    }
    if (count > 0) scale_ = std::min(total / count, 1.0);
  }

  // For doubles or their complex numbers. NaN matches NaN, and an infinity only itself.
  template <class T>
  bool accepts(T got, T wanted) const {
    if (got == wanted || (got != got && wanted != wanted)) return true;
    return std::isfinite(std::abs(wanted)) && std::abs(got - wanted) <= tolerance_ * (std::abs(wanted) + scale_);
  }

 private:
  template <class T>
  static double magnitude_of(const std::complex<T>& value) {
    return std::abs(value);
  }
  static double magnitude_of(double value) { return std::abs(value); }

  double tolerance_, scale_ = 0;
};

}  // namespace oracle
