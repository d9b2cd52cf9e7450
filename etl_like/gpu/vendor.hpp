// Picks the few device operations that each vendor spells its own way. Every kernel is written on these alone:
//   thread_index, block_threads, block_index, grid_blocks   the place in a one-dimensional launch
//   max_lanes, lane_count, lane_index                       the warp
//   shuffle_word, first_word                                the word of lane ^ mask, or of the first of `count` lanes
//   sync_block, shared_memory, trap                         the block
//   pinned, opaque                                          the same address or number, its origin hidden
//   load_global, store_global                               one aligned access of up to 16 bytes to device memory
//   has_mma, mma, has_mfma, mfma                            matrix units, under ETL_LIKE_GPU_MMA or ETL_LIKE_GPU_MFMA
//   extremum                                                min or max that keeps NaN, under ETL_LIKE_GPU_EXTREMUM
//   kernel<Body>                                            the entry point, which calls a Body
#pragma once

#include "etl_like/core/config.hpp"

#if defined(ETL_LIKE_GPU_VENDOR_HEADER)
#include ETL_LIKE_GPU_VENDOR_HEADER
#elif defined(__HIPCC__)
#include "etl_like/gpu/vendor/hip.hpp"
#elif defined(__CUDACC__)
#include "etl_like/gpu/vendor/cuda.hpp"
#else
#error "etl_like: this header holds kernels; compile the file with nvcc or hipcc"
#endif
