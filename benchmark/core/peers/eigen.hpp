// Eigen's Tensor as TensorFlow uses it: aligned row-major maps, compile-time axes and a thread pool.
#pragma once

#define EIGEN_USE_THREADS
#include <unsupported/Eigen/CXX11/Tensor>

#include "core/implementation.hpp"

namespace bench::eigen {

template <int Rank, class T = float>
using tensor = Eigen::Tensor<T, Rank, Eigen::RowMajor>;
template <int Rank, class T = float>
using input_map = Eigen::TensorMap<const tensor<Rank, T>, Eigen::Aligned>;
template <int Rank, class T = float>
using output_map = Eigen::TensorMap<tensor<Rank, T>, Eigen::Aligned>;

template <int Rank, class T = float>
input_map<Rank, T> input(const problem& p, std::size_t which) {
  return {p.in<T>(which), Eigen::DSizes<Eigen::Index, Rank>(p.inputs[which].dims<Rank>())};
}

template <int Rank, class T = float>
output_map<Rank, T> output(const problem& p, std::size_t which) {
  return {p.out<T>(which), Eigen::DSizes<Eigen::Index, Rank>(p.outputs[which].dims<Rank>())};
}

// With one thread the device runs everything on the caller.
inline Eigen::ThreadPoolDevice device(const problem& p) {
  if (p.threads == 1) {
    static Eigen::ThreadPool idle(1);
    return {&idle, 1};
  }
  static Eigen::ThreadPool pool(p.threads);
  return {&pool, p.threads};
}

// Axes and ones known at compile time select Eigen's vectorised reducers and broadcasts.
template <int Axis>
inline const Eigen::IndexList<Eigen::type2index<Axis>> axis;

inline auto n_by_one(index n) {
  Eigen::IndexList<Eigen::Index, Eigen::type2index<1>> result;
  result.set(0, n);
  return result;
}

inline auto one_by_n(index n) {
  Eigen::IndexList<Eigen::type2index<1>, Eigen::Index> result;
  result.set(1, n);
  return result;
}

// A stored vector with one value for each row, or for each column, spread over a matrix.
template <class Vector>
auto per_row(const Vector& values, index columns) {
  return values.reshape(n_by_one(values.size())).broadcast(one_by_n(columns));
}

template <class Vector>
auto per_column(const Vector& values, index rows) {
  return values.reshape(one_by_n(values.size())).broadcast(n_by_one(rows));
}

}  // namespace bench::eigen
