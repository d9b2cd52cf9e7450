// Compares expressions of the back end under test with the oracle's arrays.
#pragma once

#include "support/backend.hpp"
#include "support/oracle.hpp"

namespace suite {

using el::index_t;
inline constexpr float inf = std::numeric_limits<float>::infinity();
inline constexpr float nan = std::numeric_limits<float>::quiet_NaN();

template <class T>
oracle::array host_array(const T* data, el::detail::extents_ref shape) {
  oracle::array result({shape.begin(), shape.end()}, {});
  result.values.resize(oracle::count(result.shape));
  for (double& value : result.values) value = static_cast<double>(*data++);
  return result;
}

template <class T, int Rank, class Space>
oracle::array to_array(const el::tensor<T, Rank, Space>& t) {
  el::tensor<T, Rank> here(el::uninitialized, t.shape());
  Space::download(here.data(), t.data(), static_cast<std::size_t>(t.size()) * sizeof(T));
  return host_array(here.data(), here.shape());
}

template <el::expression E>
oracle::array to_array(const E& e) {
  return to_array(tensor<el::value_t<E>, E::rank>(e));
}

inline const oracle::array& to_array(const oracle::array& a) { return a; }

template <class T, int Rank>
tensor<T, Rank> from_array(const oracle::array& a) {
  el::shape_t<Rank> shape{};
  for (std::size_t axis = 0; axis != shape.size(); ++axis) shape[axis] = a.shape.at(axis);
  el::tensor<T, Rank> here(el::uninitialized, shape);
  T* out = here.data();
  for (const double value : a.values) *out++ = static_cast<T>(value);
  return upload(here);
}

inline oracle::array vec(const oracle::numbers& values) { return {{static_cast<index_t>(values.size())}, values}; }
inline oracle::array shaped(const oracle::extents& shape, const oracle::numbers& values) { return {shape, values}; }

// start, start + 1, ... in this shape.
inline oracle::array counting(const oracle::extents& shape, double start = 0) {
  oracle::array result(shape, oracle::numbers(oracle::count(shape)));
  for (double& value : result.values) value = start++;
  return result;
}

inline void check_same(const char* file, int line, const oracle::array& got, const oracle::array& wanted,
                       double tolerance = 0) {
  const std::string difference = oracle::difference(got, wanted, tolerance);
  if (difference.empty()) {
    CHECK(difference.empty());
  } else {
    ADD_FAIL_CHECK_AT(file, line, difference);
  }
}

}  // namespace suite

// CHECK_VALUES((expression), wanted) or CHECK_VALUES((expression), wanted, tolerance).
#define CHECK_VALUES(got, ...) suite::check_same(__FILE__, __LINE__, suite::to_array(got), __VA_ARGS__)
