// xtensor as its manual's performance pages advise: fixed ranks, noalias, immediate reducers, xsimd and TBB.
#pragma once

#define XTENSOR_USE_XSIMD
#define XTENSOR_USE_TBB
// Older versions call TBB without including all of it.
#include <tbb/tbb.h>

#if __has_include(<xtensor/containers/xadapt.hpp>)  // Version 0.26 sorted the headers into folders.
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/containers/xtensor.hpp>
#include <xtensor/core/xmath.hpp>
#include <xtensor/core/xnoalias.hpp>
#include <xtensor/misc/xmanipulation.hpp>
#include <xtensor/misc/xsort.hpp>
#include <xtensor/views/xview.hpp>
#else
#include <xtensor/xadapt.hpp>
#include <xtensor/xmanipulation.hpp>
#include <xtensor/xmath.hpp>
#include <xtensor/xnoalias.hpp>
#include <xtensor/xsort.hpp>
#include <xtensor/xtensor.hpp>
#include <xtensor/xview.hpp>
#endif

#include "harness/implementation.hpp"

namespace bench::xtensor {

inline constexpr auto immediate = xt::evaluation_strategy::immediate;

template <class T, std::size_t Rank>
auto adapt(T* data, const std::array<index, Rank>& dims) {
  std::array<std::size_t, Rank> shape{};
  std::size_t size = 1;
  for (std::size_t axis = 0; axis < Rank; ++axis) size *= shape[axis] = static_cast<std::size_t>(dims[axis]);
  return xt::adapt(+data, size, xt::no_ownership(), shape);  // A named pointer would be kept by reference.
}

template <class T>
auto matrix(T* data, index rows, index columns) {
  return adapt(data, std::array{rows, columns});
}

template <std::size_t Rank, class T = float>
auto input(const problem& p, std::size_t which) {
  return adapt(p.in<T>(which), p.inputs[which].dims<Rank>());
}

template <std::size_t Rank, class T = float>
auto output(const problem& p, std::size_t which) {
  return adapt(p.out<T>(which), p.outputs[which].dims<Rank>());
}

}  // namespace bench::xtensor
