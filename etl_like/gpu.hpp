// Tensors and formulas on NVIDIA and AMD GPUs. Files that evaluate formulas or call the warp sums need nvcc or hipcc;
// any C++20 compiler can allocate, copy and transfer.
#pragma once

#include "etl_like/gpu/asum.hpp"
#include "etl_like/gpu/backend.hpp"
#include "etl_like/gpu/runtime.hpp"
#include "etl_like/gpu/tensor.hpp"
#include "etl_like/gpu/vec.hpp"

#if ETL_LIKE_GPU_KERNELS
#include "etl_like/gpu/warp.hpp"
#endif
