// The back end that a file of test/suite is stamped out for: the CPU, or with ETL_LIKE_TEST_GPU a GPU or its runner.
#pragma once

#include <doctest/doctest.h>

#include "etl_like/etl_like.hpp"

#if defined(ETL_LIKE_TEST_GPU)
#include "etl_like/gpu.hpp"
#endif

namespace el = etl_like;

namespace suite {

#if defined(ETL_LIKE_TEST_GPU)
using space = el::gpu::tensor<float, 1>::space;
#else
using space = el::host;
#endif

template <class T, int Rank>
using tensor = el::tensor<T, Rank, space>;

// A copy of a host tensor in the space under test.
template <class T, int Rank>
tensor<T, Rank> upload(const el::tensor<T, Rank>& values) {
  tensor<T, Rank> copy(el::uninitialized, values.shape());
  space::upload(copy.data(), values.data(), static_cast<std::size_t>(values.size()) * sizeof(T));
  return copy;
}

// Evaluates in the space under test, and brings the result to the host.
template <el::expression E>
el::tensor<el::value_t<E>, E::rank> fetch(const E& e) {
  const tensor<el::value_t<E>, E::rank> there = e;
  el::tensor<el::value_t<E>, E::rank> here(el::uninitialized, there.shape());
  space::download(here.data(), there.data(), static_cast<std::size_t>(here.size()) * sizeof(el::value_t<E>));
  return here;
}

}  // namespace suite
