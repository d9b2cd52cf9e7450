// Statistics of image batches over regions. With etl_like/gpu.hpp they also take batches on the GPU.
#pragma once

#include "etl_like/etl_like.hpp"
#include "etl_like/image/roi.hpp"
#include "etl_like/image/statistics.hpp"
