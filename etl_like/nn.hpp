// Neural-net layers, with PyTorch's meanings and defaults. Link to etl_like::nn.
#pragma once

#include "etl_like/nn/activation.hpp"
#include "etl_like/nn/attention.hpp"
#include "etl_like/nn/batch_norm_layer.hpp"
#include "etl_like/nn/conv.hpp"
#include "etl_like/nn/dense.hpp"
#include "etl_like/nn/dropout.hpp"
#include "etl_like/nn/embedding.hpp"
#include "etl_like/nn/layers.hpp"
#include "etl_like/nn/loss.hpp"
#include "etl_like/nn/norm.hpp"
#include "etl_like/nn/optimizer.hpp"
#include "etl_like/nn/pool.hpp"
#include "etl_like/nn/recurrent.hpp"
#include "etl_like/nn/resize.hpp"
#include "etl_like/nn/rope.hpp"
#include "etl_like/nn/softmax.hpp"

#if defined(__CUDACC__) || defined(__HIPCC__) || defined(ETL_LIKE_GPU_VENDOR_HEADER)
#include "etl_like/nn/on_gpu.hpp"
#endif

/// Layers as lazy functions of tensors in any memory space. `f_backward(dy, ...)` gives the gradients of `f`'s inputs
/// from the gradient `dy` of its result: one expression, or a tuple of them for `tie`.
namespace etl_like::nn {}
