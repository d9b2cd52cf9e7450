// The library's side of the benchmark of training.
#pragma once

#include <etl_like/tensor/tensor.hpp>
#include <functional>
#include <string>

namespace training_bench {

namespace el = etl_like;

using visitor = std::function<void(const std::string& name, el::view<float, 1> values)>;

// One step of Adam on a transformer block, which returns the gradient of its input. `fill` is called on each array.
std::function<el::view<float, 3>()> block_step(const el::shape_t<3>& shape, el::index_t heads, const visitor& fill);

// Both passes of an LSTM over inputs of this shape, which return their gradient.
std::function<el::view<float, 3>()> lstm_pass(const el::shape_t<3>& shape, el::index_t width, bool as_loop,
                                              const visitor& fill);

// All of a layer's gradients, from its inputs and the gradient of its result. It returns that of x.
std::function<el::view<float, 1>()> backward_pass(const std::string& layer, bool derived);

}  // namespace training_bench
