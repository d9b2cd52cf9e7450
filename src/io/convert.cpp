// Values pass through the widest type of their kind, which takes 75 loops where direct conversion would take 225.
#include "convert.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace etl_like::detail::io {
namespace {

template <class T>
using widest_t = std::conditional_t<
    complex_number<T>, std::complex<double>,
    std::conditional_t<floating<T>, double, std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>>;

template <class To, class Wide>
To narrow(Wide value) {
  if constexpr (std::same_as<To, bool>) {
    return value != Wide{};
  } else if constexpr (complex_number<To>) {
    if constexpr (complex_number<Wide>) {
      return To(value);
    } else {
      return To(static_cast<real_t<To>>(value));
    }
  } else if constexpr (complex_number<Wide>) {
    return narrow<To>(value.real());
  } else if constexpr (integer<To> && floating<Wide>) {
    using limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<double>(limits::min())) return limits::min();
    return value >= static_cast<double>(limits::max()) ? limits::max() : static_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class Wide>
void store(const Wide* values, dtype to, void* destination, std::size_t count) {
  visit_dtype(to, [&]<class To>(std::type_identity<To>) {
    std::transform(values, values + count, static_cast<To*>(destination), [](Wide value) { return narrow<To>(value); });
  });
}

struct value_range {
  bool is_complex, has_fractions, has_sign;
  int digits, max_exponent;
};

value_range range_of(dtype type) {
  return visit_dtype(type, []<class T>(std::type_identity<T>) {
    using limits = std::numeric_limits<real_t<T>>;
    return value_range{complex_number<T>, !limits::is_integer, limits::is_signed, limits::digits, limits::max_exponent};
  });
}

}  // namespace

bool is_lossless(dtype from, dtype to) {
  const value_range a = range_of(from), b = range_of(to);
  return a.is_complex <= b.is_complex && a.has_fractions <= b.has_fractions && a.has_sign <= b.has_sign &&
         a.digits <= b.digits && a.max_exponent <= b.max_exponent;
}

void convert_elements(dtype from, const void* source, dtype to, void* destination, std::size_t count) {
  visit_dtype(from, [&]<class From>(std::type_identity<From>) {
    std::array<widest_t<From>, 512> wide;
    for (std::size_t done = 0; done < count; done += wide.size()) {
      const std::size_t step = std::min(wide.size(), count - done);
      std::copy_n(static_cast<const From*>(source) + done, step, wide.data());
      store(wide.data(), to, static_cast<char*>(destination) + done * size_of(to), step);
    }
  });
}

}  // namespace etl_like::detail::io
