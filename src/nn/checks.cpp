// The layers' checks and their messages.
#include <algorithm>
#include <numeric>
#include <sstream>

#include "etl_like/nn/embedding.hpp"
#include "etl_like/nn/optimizer.hpp"

namespace etl_like::detail {
namespace {

[[noreturn]] void refuse(const char* layer, const std::string& problem) { throw shape_error(layer + (": " + problem)); }

// The upper bound keeps every product of two of them from overflowing.
void require_pair(const char* layer, const char* name, const shape_t<2>& pair, index_t least) {
  if (std::min(pair[0], pair[1]) < least || std::max(pair[0], pair[1]) > largest_blas_extent) {
    refuse(layer, name + (" " + shape_text(pair)) + " must be from " + std::to_string(least) + " to 2^31 - 1");
  }
}

std::array<sliding, 2> slide(const char* layer, const shape_t<4>& x, const shape_t<2>& kernel,
                             const nn::conv2d_options& o) {
  require_pair(layer, "the kernel", kernel, 1);
  require_pair(layer, "stride", o.stride, 1);
  require_pair(layer, "padding", o.padding, 0);
  require_pair(layer, "dilation", o.dilation, 1);
  require_pair(layer, "the image", {x[2], x[3]}, 1);
  std::array<sliding, 2> axes{};
  for (std::size_t i = 0; i < 2; ++i) {
    const index_t room = x[2 + i] + 2 * o.padding[i] - (kernel[i] - 1) * o.dilation[i] - 1;
    if (room < 0) {
      refuse(layer, "the kernel " + shape_text(kernel) + " with dilation " + shape_text(o.dilation) +
                        " does not fit in x " + shape_text(x) + " with padding " + shape_text(o.padding));
    }
    axes[i] = {x[2 + i], room / o.stride[i] + 1, kernel[i], o.stride[i], o.padding[i], o.dilation[i]};
  }
  if (x[2] * x[3] > largest_blas_extent || axes[0].output > largest_blas_extent / axes[1].output) {
    refuse(layer, "an image of x " + shape_text(x) + ", or of the result, has 2^31 pixels or more");
  }
  return axes;
}

}  // namespace

void require_shape(const char* layer, const char* name, extents_ref shape, extents_ref needed) {
  if (!std::equal(shape.begin(), shape.end(), needed.begin(), needed.end())) {
    refuse(layer, name + (" has the shape " + shape_text(shape)) + ", but needs " + shape_text(needed));
  }
}

void require_within(const char* layer, const char* name, double value, double low, double high) {
  if (low <= value && value <= high) return;
  std::ostringstream text;
  text << layer << ": " << name << " is " << value << ", outside the range from " << low << " to " << high;
  throw std::invalid_argument(text.str());
}

void require_index(const char* layer, const char* name, index_t value, index_t limit) {
  if (0 <= value && value < limit) return;
  throw index_error(std::string(layer) + ": " + name + " " + std::to_string(value) + " is outside [0, " +
                    std::to_string(limit) + ")");
}

void require_indices(const char* layer, const char* name, extents_ref values, index_t limit, index_t exempt) {
  for (const index_t value : values) {
    if (value != exempt) require_index(layer, name, value, limit);
  }
}

void throw_lost_parameter(const char* operation, std::size_t place, const char* part) {
  throw std::logic_error(operation + (": the " + std::string(part)) + " of parameter " + std::to_string(place) +
                         " was given another shape or other storage; list the parameters again for a new optimiser");
}

shape_t<4> filter_shape(index_t inputs, index_t outputs, const shape_t<2>& kernel, index_t groups) {
  if (groups < 1 || inputs % groups != 0 || outputs % groups != 0) {
    refuse("conv2d", std::to_string(groups) + " groups cannot share " + std::to_string(inputs) + " input and " +
                         std::to_string(outputs) + " output channels equally");
  }
  return {outputs, inputs / groups, kernel[0], kernel[1]};
}

convolution plan_convolution(const char* layer, const shape_t<4>& x, const shape_t<4>& w, const nn::conv2d_options& o) {
  if (o.groups < 1 || x[1] % o.groups != 0 || w[0] % o.groups != 0 || w[1] != x[1] / o.groups) {
    refuse(layer, "the channels of x " + shape_text(x) + " and weight " + shape_text(w) +
                      " do not agree with groups = " + std::to_string(o.groups));
  }
  const auto [down, across] = slide(layer, x, {w[2], w[3]}, o);
  require_pair(layer, "the filters' count and size", {w[0], w[1] * w[2] * w[3]}, 1);
  return {x[0], o.groups, w[1], w[0] / o.groups, down, across};
}

pooling plan_pooling(const char* layer, const shape_t<4>& x, const nn::pool2d_options& o) {
  const auto [down, across] = slide(layer, x, o.kernel, {.stride = o.stride, .padding = o.padding});
  if (2 * o.padding[0] > o.kernel[0] || 2 * o.padding[1] > o.kernel[1]) {
    refuse(layer, "padding " + shape_text(o.padding) + " is more than half the kernel " + shape_text(o.kernel));
  }
  return {x[0], x[1], down, across};
}

std::vector<index_t> places_by_row(extents_ref indices, index_t rows) {
  std::vector<index_t> result(static_cast<std::size_t>(rows) + 1 + indices.size());
  for (const index_t row : indices) {
    require_index("embedding_backward", "index", row, rows);
    ++result[row];
  }
  // Each row's end, which falls to its start as the row is filled from the back.
  result[0] += rows + 1;
  std::partial_sum(result.begin(), result.begin() + rows + 1, result.begin());
  for (auto place = static_cast<index_t>(indices.size()); place-- > 0;) result[--result[indices[place]]] = place;
  return result;
}

}  // namespace etl_like::detail
