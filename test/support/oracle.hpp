// Arrays of doubles with NumPy's broadcasting and reductions, as plain loops that share no code with the library.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <string>
#include <vector>

#include "support/closeness.hpp"

namespace oracle {

using index = std::int64_t;
using extents = std::vector<index>;
using numbers = std::vector<double>;

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

struct array {
  extents shape;
  numbers values;  // in row-major order

  array(double value) : values{value} {}
  array(extents s, numbers v) : shape(std::move(s)), values(std::move(v)) {}
};

inline index count(const extents& shape) {
  index product = 1;
  for (const index extent : shape) product *= extent;
  return product;
}

inline std::string text(const extents& shape) {
  std::string joined;
  for (const index extent : shape) joined += (joined.empty() ? "" : ", ") + std::to_string(extent);
  return "[" + joined + "]";
}

// The sum of index times stride, for each index of the shape in row-major order.
inline extents offsets(const extents& shape, const extents& strides, index start = 0) {
  extents all{start};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    extents next;
    next.reserve(all.size() * shape[axis]);
    for (const index outer : all) {
      for (index i = 0; i < shape[axis]; ++i) next.push_back(outer + i * strides[axis]);
    }
    all.swap(next);
  }
  return all;
}

// Where each element of `to` is found in a dense array of the shape `from` that is broadcast to it.
inline extents positions(const extents& from, const extents& to) {
  extents strides(to.size());
  index stride = 1;
  for (std::size_t back = 1; back <= from.size(); ++back) {
    const index extent = from[from.size() - back];
    strides[to.size() - back] = extent == 1 ? 0 : stride;
    stride *= extent;
  }
  return offsets(to, strides);
}

inline array broadcast(const array& a, const extents& shape) {
  array result(shape, {});
  for (const index at : positions(a.shape, shape)) result.values.push_back(a.values[at]);
  return result;
}

inline array apply(double (*f)(double), array a) {
  for (double& value : a.values) value = f(value);
  return a;
}

inline array apply(double (*f)(double, double), const array& a, const array& b) {
  extents shape(std::max(a.shape.size(), b.shape.size()), 1);
  for (const extents* part : {&a.shape, &b.shape}) {
    for (std::size_t back = 1; back <= part->size(); ++back) {
      if (const index extent = (*part)[part->size() - back]; extent != 1) shape[shape.size() - back] = extent;
    }
  }
  array result = broadcast(a, shape);
  const array second = broadcast(b, shape);
  for (std::size_t i = 0; i < result.values.size(); ++i) result.values[i] = f(result.values[i], second.values[i]);
  return result;
}

inline array operator+(const array& a, const array& b) {
  return apply([](double p, double q) { return p + q; }, a, b);
}
inline array operator-(const array& a, const array& b) {
  return apply([](double p, double q) { return p - q; }, a, b);
}
inline array operator*(const array& a, const array& b) {
  return apply([](double p, double q) { return p * q; }, a, b);
}
inline array operator/(const array& a, const array& b) {
  return apply([](double p, double q) { return p / q; }, a, b);
}
inline array exp(const array& a) {
  return apply([](double p) { return std::exp(p); }, a);
}
inline array log(const array& a) {
  return apply([](double p) { return std::log(p); }, a);
}
inline array sqrt(const array& a) {
  return apply([](double p) { return std::sqrt(p); }, a);
}

// Applies `f` to each group of elements that differ only along `axes`, which are kept with extent 1.
inline array reduce(double (*f)(const numbers&), const array& a, const std::vector<int>& axes) {
  array result(a.shape, {});
  for (const int axis : axes) result.shape[axis] = 1;
  std::vector<numbers> groups(count(result.shape));
  const extents group_of = positions(result.shape, a.shape);
  for (std::size_t i = 0; i < a.values.size(); ++i) groups[group_of[i]].push_back(a.values[i]);
  for (const numbers& group : groups) result.values.push_back(f(group));
  return result;
}

// The same, with the axes dropped. They must be in rising order.
inline array reduce_away(double (*f)(const numbers&), const array& a, const std::vector<int>& axes) {
  array result = reduce(f, a, axes);
  int dropped = 0;
  for (const int axis : axes) result.shape.erase(result.shape.begin() + axis - dropped++);
  return result;
}

inline double sum(const numbers& group) {
  double total = 0, lost = 0;
  for (const double value : group) {
    const double next = total + value;
    lost += std::abs(total) >= std::abs(value) ? (total - next) + value : (value - next) + total;
    total = next;
  }
  return std::isfinite(total) ? total + lost : total;
}
inline double mean(const numbers& group) { return sum(group) / static_cast<double>(group.size()); }
inline double var(const numbers& group) {
  numbers squares = group;
  const double centre = mean(group);
  for (double& value : squares) value = (value - centre) * (value - centre);
  return mean(squares);
}
inline double max(const numbers& group) { return *std::max_element(group.begin(), group.end()); }
inline double min(const numbers& group) { return *std::min_element(group.begin(), group.end()); }
inline double argmax(const numbers& group) {
  return static_cast<double>(std::max_element(group.begin(), group.end()) - group.begin());
}
inline double argmin(const numbers& group) {
  return static_cast<double>(std::min_element(group.begin(), group.end()) - group.begin());
}
// With the greatest taken out, a lone value comes back exactly, so subtracting it leaves 0 and not rounding noise.
inline double logsumexp(const numbers& group) {
  const double shift = group.empty() || !std::isfinite(max(group)) ? 0 : max(group);
  return shift + std::log(sum(exp(array({std::ssize(group)}, group) - shift).values));
}

// Empty if the shapes are equal and the values close (see `closeness`), else the first difference.
inline std::string difference(const array& got, const array& wanted, double tolerance = 0) {
  if (got.shape != wanted.shape || got.values.size() != wanted.values.size())
    return "the shape is " + text(got.shape) + ", not " + text(wanted.shape);
  const closeness close(wanted.values, tolerance);
  for (std::size_t i = 0; i < got.values.size(); ++i) {
    const double p = got.values[i], q = wanted.values[i];
    if (close.accepts(p, q)) continue;
    char line[100];
    std::snprintf(line, sizeof line, "element %zu is %.17g, not %.17g, in ", i, p, q);
    return line + text(got.shape);
  }
  return "";
}

}  // namespace oracle
