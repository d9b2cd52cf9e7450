// NumPy's default text for an array: aligned columns, at most 8 decimals, 75 characters a line.
// A stream's own precision or notation chooses the digits instead.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>
#include <ostream>
#include <sstream>
#include <vector>

#include "etl_like/core/shape.hpp"

namespace etl_like::detail {
namespace {

constexpr index_t abridge_over = 1000, edge = 3;
constexpr std::size_t most_decimals = 8, line_width = 75;

using words = std::vector<std::string>;

struct digits {
  std::string whole, fraction, exponent;  // the exponent has its sign
};

// What a stream asks for, with printf's meaning: significant digits in the general format, and otherwise decimals.
struct request {
  std::chars_format format;
  int precision;
};

// A stream cannot tell whether its precision was set, so the initial 6 counts only beside a notation.
std::optional<request> request_of(const std::ostream& out) {
  constexpr std::streamsize initial = 6, most = 1074;  // no double has more decimals
  const int precision = static_cast<int>(out.precision() < 0 ? initial : std::min(out.precision(), most));
  const auto notation = out.flags() & std::ios::floatfield;
  if (notation == std::ios::fixed) return request{std::chars_format::fixed, precision};
  if (notation == std::ios::scientific) return request{std::chars_format::scientific, precision};
  if (precision == initial) return std::nullopt;
  return request{std::chars_format::general, std::max(precision, 1)};
}

template <class T, class... Precision>
std::string spell(T value, std::chars_format format, Precision... precision) {
  std::string text(static_cast<std::size_t>((400 + ... + precision)), ' ');
  const char* const end = std::to_chars(text.data(), text.data() + text.size(), value, format, precision...).ptr;
  text.resize(static_cast<std::size_t>(end - text.data()));
  return text;
}

template <class T, class... Precision>
digits split(T value, std::chars_format format, Precision... precision) {
  const std::string all = spell(value, format, precision...);
  const std::size_t e = std::min(all.find('e'), all.size());
  const std::size_t point = std::min(all.find('.'), e);
  digits result{all.substr(0, point), point < e ? all.substr(point + 1, e - point - 1) : "",
                e < all.size() ? all.substr(e + 1) : ""};
  result.fraction.erase(result.fraction.find_last_not_of('0') + 1);
  return result;
}

// The fewest digits that name this value of T.
template <class T>
digits shortest(T value, std::chars_format format) {
  if constexpr (float16<T>) {
    for (int precision = 0;; ++precision) {
      char text[32];
      // libc++ has no from_chars for floating types.
      std::istringstream written(std::string(
          text, std::to_chars(text, std::end(text), double{value}, std::chars_format::scientific, precision).ptr));
      written.imbue(std::locale::classic());
      double back = 0;
      written >> back;
      if (T(back).bits == value.bits) return split(back, format);
    }
  } else {
    return split(value, format);
  }
}

// From this size a narrow type's digits no longer reach the point. `for_double` differs between arrays and scalars.
template <class T>
constexpr double scientific_from(double for_double) {
  return sizeof(T) == 2 ? 1e3 : sizeof(T) == 4 ? 1e6 : for_double;
}

std::string special(double value, bool plus) {
  return std::string(value < 0 ? "-" : plus ? "+" : "") + (std::isnan(value) ? "nan" : "inf");
}

void align_right(words& column) {
  std::size_t width = 0;
  for (const std::string& word : column) width = std::max(width, word.size());
  for (std::string& word : column) word.insert(0, width - word.size(), ' ');
}

// A column has one notation for all its values.
template <class T>
bool needs_exponents(const std::vector<T>& values, std::optional<request> asked) {
  if (asked && asked->format != std::chars_format::general) return asked->format == std::chars_format::scientific;
  double least = HUGE_VAL, most = 0;
  for (const T value : values) {
    const double size = std::abs(double{value});
    if (size == 0 || !std::isfinite(size)) continue;
    if (asked && !split(size, asked->format, asked->precision).exponent.empty()) return true;
    least = std::min(least, size);
    most = std::max(most, size);
  }
  return most >= scientific_from<T>(1e8) || least < double{T(1e-4)} || most / least > 1e3;
}

template <class T>
digits digits_in_column(T value, bool scientific, std::optional<request> asked) {
  const auto format = scientific ? std::chars_format::scientific : std::chars_format::fixed;
  if (!asked) {
    const digits d = shortest(value, format);
    return d.fraction.size() > most_decimals ? split(double{value}, format, static_cast<int>(most_decimals)) : d;
  }
  // One of the significant digits stands before the point.
  if (scientific && asked->format == std::chars_format::general)
    return split(double{value}, format, asked->precision - 1);
  return split(double{value}, asked->format, asked->precision);
}

template <class T>
words format_floats(const std::vector<T>& values, bool plus, std::optional<request> asked) {
  const bool scientific = needs_exponents(values, asked);
  const bool keeps_zeros = asked && asked->format != std::chars_format::general;

  std::vector<digits> parts;
  std::size_t decimals = keeps_zeros ? static_cast<std::size_t>(asked->precision) : 0, exponent_width = 0;
  for (const T value : values) {
    digits& d = parts.emplace_back();
    if (!std::isfinite(double{value})) continue;
    d = digits_in_column(value, scientific, asked);
    if (plus && d.whole[0] != '-') d.whole.insert(0, "+");
    decimals = std::max(decimals, d.fraction.size());
    exponent_width = std::max(exponent_width, d.exponent.size());
  }
  words column;
  for (digits& d : parts) {
    d.fraction.resize(decimals, scientific || keeps_zeros ? '0' : ' ');
    if (!d.exponent.empty()) d.fraction += "e" + d.exponent.insert(1, exponent_width - d.exponent.size(), '0');
    column.push_back(d.whole.empty() ? special(values[column.size()], plus) : d.whole + "." + d.fraction);
  }
  align_right(column);
  return column;
}

template <class T>
words format_all(const std::vector<T>& values, std::optional<request> asked) {
  words column;
  if constexpr (floating<T>) {
    column = format_floats(values, false, asked);
  } else if constexpr (complex_number<T>) {
    std::vector<real_t<T>> re, im;
    for (const T z : values) re.push_back(z.real()), im.push_back(z.imag());
    column = format_floats(re, false, asked);
    words second = format_floats(im, true, asked);
    for (std::size_t i = 0; i < column.size(); ++i)
      column[i] += second[i].insert(second[i].find_last_not_of(' ') + 1, "j");
  } else {
    for (const T value : values)
      column.push_back(std::same_as<T, bool> ? (value ? " True" : "False") : std::to_string(+value));
    align_right(column);
  }
  return column;
}

// Rank 0 prints as a Python number does.
template <class T>
std::string format_one(T value, std::optional<request> asked, bool bare = false) {
  if constexpr (complex_number<T>) {
    std::string imaginary = format_one(value.imag(), asked, true) + "j";
    if (value.real() == 0 && !std::signbit(value.real())) return imaginary;
    return "(" + format_one(value.real(), asked, true) + (imaginary[0] == '-' ? "" : "+") + imaginary + ")";
  } else if constexpr (floating<T>) {
    const double size = std::abs(double{value});
    if (!std::isfinite(size)) return special(value, false);
    if (asked) return spell(double{value}, asked->format, asked->precision);
    const bool scientific = size != 0 && (size >= scientific_from<T>(1e16) || size < 1e-4);
    const digits d = shortest(value, scientific ? std::chars_format::scientific : std::chars_format::fixed);
    const std::string fraction = !d.fraction.empty() ? "." + d.fraction : scientific || bare ? "" : ".0";
    return d.whole + fraction + (scientific ? "e" + d.exponent : "");
  } else {
    return std::same_as<T, bool> ? (value ? "True" : "False") : std::to_string(+value);
  }
}

class printer {
 public:
  printer(extents_ref shape, extents_ref strides)
      : shape_(shape), strides_(strides), abridged_(checked_count("print", shape) > abridge_over) {}

  std::vector<index_t> shown_offsets() const {
    std::vector<index_t> offsets{0};
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      std::vector<index_t> longer;
      for (const index_t offset : offsets) {
        for (const index_t i : shown(axis)) {
          if (i != gap) longer.push_back(offset + i * strides_[axis]);
        }
      }
      offsets = std::move(longer);
    }
    return offsets;
  }

  // Takes the words in the order of shown_offsets.
  std::string lay_out(words::const_iterator& word, std::size_t axis = 0) const {
    const std::string indent(axis + 1, ' ');
    const bool innermost = axis + 1 == shape_.size();
    std::string text = "[";
    std::size_t column = indent.size();
    for (const index_t i : shown(axis)) {
      const std::string piece = i == gap ? "..." : innermost ? *word++ : lay_out(word, axis + 1);
      if (i != 0 && (!innermost || column + 1 + piece.size() + shape_.size() > line_width)) {
        text.erase(text.find_last_not_of(' ') + 1);
        text += std::string(std::max<std::size_t>(shape_.size() - axis - 1, 1), '\n') + indent;
        column = indent.size();
      } else if (i != 0) {
        text += ' ';
        ++column;
      }
      text += piece;
      column += piece.size();
    }
    return text + "]";
  }

 private:
  static constexpr index_t gap = -1;

  std::vector<index_t> shown(std::size_t axis) const {
    std::vector<index_t> indices;
    for (index_t i = 0; i < shape_[axis]; ++i) {
      const bool skips = abridged_ && shape_[axis] > 2 * edge && i == edge;
      indices.push_back(skips ? gap : i);
      if (skips) i = shape_[axis] - edge - 1;
    }
    return indices;
  }

  extents_ref shape_, strides_;
  bool abridged_;
};

}  // namespace

void print(std::ostream& out, dtype type, const void* data, extents_ref shape, extents_ref strides) {
  if (checked_count("print", shape) == 0) {
    out << "[]";
    return;
  }
  if (data == nullptr) throw_shape_error("print", "the tensor has no storage; it was moved from or never set");
  const printer layout(shape, strides);
  const std::optional<request> asked = request_of(out);
  visit_dtype(type, [&]<class T>(std::type_identity<T>) {
    std::vector<T> values;
    for (const index_t offset : layout.shown_offsets()) {
      T value;
      std::memcpy(static_cast<void*>(&value),
                  static_cast<const std::byte*>(data) + offset * static_cast<index_t>(sizeof(T)), sizeof(T));
      values.push_back(value);
    }
    if (shape.empty()) {
      out << format_one<T>(values[0], asked);
      return;
    }
    const words column = format_all(values, asked);
    auto word = column.begin();
    out << layout.lay_out(word);
  });
}

}  // namespace etl_like::detail
