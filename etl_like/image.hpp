// Statistics of image batches over regions. With etl_like/gpu.hpp they also take batches on the GPU.
#pragma once

#include "etl_like/etl_like.hpp"
#include "etl_like/image/roi.hpp"
#include "etl_like/image/statistics.hpp"

#if defined(__CUDACC__) || defined(__HIPCC__) || defined(ETL_LIKE_GPU_VENDOR_HEADER)
#include "etl_like/image/on_gpu.hpp"
#endif
