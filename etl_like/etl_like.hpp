// Tensors, expressions, reductions and products on the CPU.
#pragma once

#include "etl_like/expr/generators.hpp"
#include "etl_like/expr/map.hpp"
#include "etl_like/expr/mistakes.hpp"
#include "etl_like/expr/reductions.hpp"
#include "etl_like/expr/reshape.hpp"
#include "etl_like/memory/borrow.hpp"
#include "etl_like/primitives/asum.hpp"
#include "etl_like/primitives/bias_batch.hpp"
#include "etl_like/primitives/scaled_sum.hpp"
#include "etl_like/product/einsum.hpp"
#include "etl_like/product/packed.hpp"
#include "etl_like/tensor/eval.hpp"
#include "etl_like/tensor/formula.hpp"
#include "etl_like/tensor/gather.hpp"
#include "etl_like/tensor/print.hpp"
#include "etl_like/tensor/reference.hpp"
