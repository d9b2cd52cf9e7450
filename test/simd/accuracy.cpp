// The maths functions against the standard library's long double ones. Run with --success to print each measured error.
#include <climits>

#include "support/tuning.hpp"

using namespace suite;

namespace {

using exact = long double;

// Special values, the neighbours of each place where an algorithm changes, and then random ones: a third from all
// encodings, and the rest evenly from ranges that end near 1, 10, 100 and 1000.
template <class T>
el::tensor<T, 1> arguments(int seed) {
  using limits = std::numeric_limits<T>;
  std::vector<T> values{limits::quiet_NaN()};
  const auto add_around = [&](T value) {
    for (const T near : {value, std::nextafter(value, T(0)), std::nextafter(value, limits::infinity())})
      values.insert(values.end(), {near, -near});
  };
  for (const T value : {T(0), limits::denorm_min(), limits::min(), limits::epsilon(), limits::max()}) add_around(value);
  for (const double value :
       {0.5,   0.625,   1.0,     1.5,   2.0,    2.5,    3.0,     80.0,    87.3365, 88.5,    88.7228,
        89.0,  89.4159, 103.972, 104.0, 200.0,  700.0,  708.396, 709.782, 710.0,   710.475, 745.133,
        746.0, 0x1p23,  0x1p24,  1e9,   0x1p31, 0x1p52, 0x1p53,  0x1p63,  1e30})
    add_around(static_cast<T>(value));
  for (int quarter = 1; quarter <= 260; ++quarter) add_around(static_cast<T>(quarter * std::atan(1.0L)));

  for (std::int64_t turns = 301; turns < std::int64_t{1} << 42; turns += turns / 3)
    add_around(static_cast<T>(turns * 2 * std::atan(1.0L)));

  dice d(seed);
  const auto random_bits = [&] {
    std::uint64_t bits = 0;
    for (int part = 0; part < 4; ++part) bits = bits << 16 | static_cast<std::uint64_t>(d.below(1 << 16));
    return bits;
  };
  while (values.size() < 60'000) {
    values.push_back(el::detail::bit_cast<T>(static_cast<el::detail::unsigned_t<sizeof(T)>>(random_bits())));
    for (int turn = 0; turn < 2; ++turn) {
      const double unit = static_cast<double>(static_cast<std::int64_t>(random_bits())) * 0x1p-63;
      values.push_back(static_cast<T>(unit * 1.1 * static_cast<double>(d.pick({1, 1, 10, 100, 1000}))));
    }
  }
  el::tensor<T, 1> x(values.size());
  std::copy(values.begin(), values.end(), x.begin());
  return x;
}

// In units of the last place of the right answer. A wrong NaN, infinity or sign of zero counts as infinitely many.
template <class T>
double error_of(T got, exact wanted) {
  using limits = std::numeric_limits<T>;
  if (std::isnan(got) || std::isnan(wanted)) return std::isnan(got) && std::isnan(wanted) ? 0 : oracle::inf;
  if (std::signbit(got) != std::signbit(wanted)) return oracle::inf;
  if (std::isinf(got) || std::isinf(static_cast<T>(wanted))) return got == static_cast<T>(wanted) ? 0 : oracle::inf;
  const int exponent = std::max(wanted == 0 ? INT_MIN : std::ilogb(wanted), limits::min_exponent - 1);
  return static_cast<double>(std::abs(got - wanted) / std::ldexp(1.0L, exponent - limits::digits + 1));
}

template <class T>
using column = el::tensor<T, 1>;

template <class T>
void check_error(const std::string& name, double bound, column<T> (*library)(const column<T>&, const column<T>&),
                 exact (*standard)(exact, exact)) {
  double worst = 0;
  std::string where = "no argument";
  for (int seed = 0; seed < seed_count(1); ++seed) {
    const column<T> x = arguments<T>(seed);
    column<T> y = arguments<T>(-1 - seed);
    // Every special value meets every other as an exponent.
    for (index_t i = 0; i < 64 * 64; ++i) y(y.size() - 1 - i) = y(i % 64);
    column<T> base = x;
    for (index_t i = 0; i < 64 * 64; ++i) base(x.size() - 1 - i) = x(i / 64);
    // A vector with one unusual lane takes another path, so the second half of pow's bases is positive.
    if (name == "pow") std::for_each(base.begin() + 20'000, base.begin() + 50'000, [](T& v) { v = std::abs(v); });
    // A base near 1 with a huge exponent magnifies the logarithm's error most.
    for (index_t i = 50'000; name == "pow" && i < 55'000; ++i) {
      base(i) = 1 + std::ldexp(std::fmod(x(i), T(0.4)), -static_cast<int>(i % 20));
      y(i) = std::fmod(y(i), T(1)) * std::log(std::numeric_limits<T>::max()) / std::log(base(i));
    }
    if (name.ends_with("angles")) std::for_each(base.begin() + 10'000, base.end(), [](T& v) { v *= T(1e8); });
    const column<T> got = library(base, y);
    for (index_t i = 0; i < x.size(); ++i) {
      const double error = error_of(got(i), standard(base(i), y(i)));
      if (error <= worst) continue;
      worst = error;
      char line[120];
      std::snprintf(line, sizeof line, "%.17g (and %.17g), which gave %.17g", double{base(i)}, double{y(i)},
                    double{got(i)});
      where = line;
    }
  }
  CHECK_MESSAGE(worst <= bound, name, " of ", sizeof(T) * 8, " bits: ", worst, " ULP at ", where);
}

}  // namespace

#define CHECK_ERROR(name, in_float, in_double, library, standard)                                \
  check_error<T>(                                                                                \
      #name, sizeof(T) == 4 ? in_float : in_double,                                              \
      [](const column<T>& x, [[maybe_unused]] const column<T>& y) { return el::eval(library); }, \
      [](exact x, [[maybe_unused]] exact y) { return standard; })
#define CHECK_STANDARD(name, in_float, in_double) CHECK_ERROR(name, in_float, in_double, el::name(x), std::name(x))

// The bounds are those of docs/accuracy.md.
TEST_CASE_TEMPLATE("the error of each function is within its documented bound", T, float, double) {
  CHECK_STANDARD(floor, 0, 0);
  CHECK_STANDARD(ceil, 0, 0);
  CHECK_ERROR(round, 0, 0, el::round(x), std::rint(x));
  CHECK_STANDARD(sqrt, 0.5, 0.5);
  CHECK_ERROR(rsqrt, 1.5, 1.5, el::rsqrt(x), 1 / std::sqrt(x));
  CHECK_STANDARD(cbrt, 1, 3);
  CHECK_STANDARD(exp, 1.5, 1.5);
  CHECK_STANDARD(expm1, 2.5, 2.5);
  CHECK_STANDARD(log, 1, 1);
  CHECK_STANDARD(log1p, 1, 1);
  CHECK_STANDARD(log2, 2, 1);
  CHECK_ERROR(pow, 1, 1, el::pow(x, y), std::pow(x, y));
  CHECK_STANDARD(sin, 2.5, 2);
  CHECK_STANDARD(cos, 2.5, 2);
  CHECK_STANDARD(tan, 4, 3);
  CHECK_ERROR(sin of large angles, 2.5, 2, el::sin(x), std::sin(x));
  CHECK_ERROR(tan of large angles, 4, 3, el::tan(x), std::tan(x));
  CHECK_STANDARD(asin, 3, 1.5);
  CHECK_STANDARD(acos, 1.5, 1.5);
  CHECK_STANDARD(atan, 3, 3);
  CHECK_STANDARD(sinh, 2.5, 2);
  CHECK_STANDARD(cosh, 2.5, 2);
  CHECK_STANDARD(tanh, 2, 2);
  CHECK_STANDARD(asinh, 4, 2);
  CHECK_STANDARD(acosh, 2.5, 2.5);
  CHECK_STANDARD(atanh, 2, 2);
  CHECK_STANDARD(log10, 1, 1);
  CHECK_STANDARD(trunc, 0, 0);
  CHECK_ERROR(atan2, 3, 3, el::atan2(x, y), std::atan2(x, y));
  CHECK_ERROR(hypot, 1.5, 1.5, el::hypot(x, y), std::hypot(x, y));
  CHECK_ERROR(copysign, 0, 0, el::copysign(x, y), std::copysign(x, y));
  CHECK_ERROR(nextafter, 0, 0, el::nextafter(x, y), exact{std::nextafter(T(x), T(y))});
  CHECK_ERROR(fmod, 0, 0, x % y, std::fmod(x, y));
  CHECK_ERROR(logaddexp, 3, 3, el::logaddexp(el::abs(x), y),
              std::isnan(y)      ? y
              : std::abs(x) == y ? y + std::log(2.0L)
                                 : std::max(std::abs(x), y) + std::log1p(std::exp(-std::abs(std::abs(x) - y))));
  CHECK_STANDARD(erf, 3, 1.5);
  CHECK_STANDARD(erfc, 1, 5);
  CHECK_STANDARD(lgamma, 1, 5);
  CHECK_ERROR(sigmoid, 3, 3, el::sigmoid(x), 1 / (1 + std::exp(-x)));
}

TEST_CASE_TEMPLATE("a power by one number is within the bound of any power", T, float, double) {
  static T by = 0;
  for (const double exponent : {0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 7.5, 8.0, 0.3, 9.0}) {
    for (const double sign : {1, -1}) {
      by = static_cast<T>(sign * exponent);
      CAPTURE(by);
      CHECK_ERROR(power, 1, 1, el::pow(x, by), std::pow(x, exact{by}));
    }
  }
}
