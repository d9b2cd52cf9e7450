// What side.cpp offers, once for each instruction set.
#pragma once

#include "etl_like/tensor/tensor.hpp"

struct side {
  etl_like::tensor<float, 1> (*count_up)(int length);
  float (*sum_and_free)(etl_like::tensor<float, 1>&& x);
  // The fewest and the most lanes that kernels used, over every way to start an evaluation.
  std::array<int, 2> (*lanes_used)();
};

extern const side avx2, sse2;
