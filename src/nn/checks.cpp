// The layers' checks and their messages.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>

#include "etl_like/nn/attention_plan.hpp"
#include "etl_like/nn/operands.hpp"
#include "etl_like/nn/resize.hpp"
#include "etl_like/nn/window.hpp"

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

void require_indices(const char* layer, const char* name, extents_ref values, index_t limit,
                     std::optional<index_t> exempt) {
  for (const index_t value : values) {
    if (value != exempt) require_index(layer, name, value, limit);
  }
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

convolution plan_convolution(const char* layer, const shape_t<3>& x, const shape_t<3>& w, const nn::conv1d_options& o) {
  try {
    return plan_convolution(
        layer, shape_t<4>{x[0], x[1], 1, x[2]}, shape_t<4>{w[0], w[1], 1, w[2]},
        {.stride = {1, o.stride}, .padding = {0, o.padding}, .dilation = {1, o.dilation}, .groups = o.groups});
  } catch (const shape_error& cause) {
    throw shape_error(cause.what() + (", taking x " + shape_text(x)) + " as images of one row");
  }
}

convolution plan_transposed(const char* layer, const shape_t<4>& x, const shape_t<4>& w,
                            const nn::conv_transpose2d_options& o) {
  if (o.groups < 1 || x[1] % o.groups != 0 || x[1] != w[0] || w[1] > largest_blas_extent / o.groups) {
    refuse(layer, "the channels of x " + shape_text(x) + " and weight " + shape_text(w) +
                      " do not agree with groups = " + std::to_string(o.groups));
  }
  require_pair(layer, "the image", {x[2], x[3]}, 1);
  require_pair(layer, "the kernel", {w[2], w[3]}, 1);
  require_pair(layer, "stride", o.stride, 1);
  require_pair(layer, "padding", o.padding, 0);
  require_pair(layer, "output_padding", o.output_padding, 0);
  require_pair(layer, "dilation", o.dilation, 1);
  shape_t<4> result{x[0], w[1] * o.groups, 0, 0};
  for (std::size_t i = 0; i < 2; ++i) {
    if (o.output_padding[i] >= std::max(o.stride[i], o.dilation[i]))
      refuse(layer, "output_padding " + shape_text(o.output_padding) + " must be less than the stride or the dilation");
    result[2 + i] =
        (x[2 + i] - 1) * o.stride[i] - 2 * o.padding[i] + (w[2 + i] - 1) * o.dilation[i] + o.output_padding[i] + 1;
    if (result[2 + i] < 1)
      refuse(layer, "padding " + shape_text(o.padding) + " leaves nothing of the result for x " + shape_text(x));
  }
  convolution c = plan_convolution(
      layer, result, w, {.stride = o.stride, .padding = o.padding, .dilation = o.dilation, .groups = o.groups});
  // The output padding may make room for windows that x does not have.
  c.down.output = x[2];
  c.across.output = x[3];
  return c;
}

attention_plan plan_attention(const char* layer, extents_ref q, extents_ref k, extents_ref v,
                              std::optional<extents_ref> mask, const nn::attention_options& options,
                              std::span<index_t> result) {
  const auto back = [](extents_ref shape, std::size_t n) { return n <= shape.size() ? shape[shape.size() - n] : 1; };
  const auto refuse_all = [&](const char* problem) {
    refuse(layer,
           "q " + shape_text(q) + ", k " + shape_text(k) + " and v " + shape_text(v) + " do not fit: " + problem);
  };
  if (q.back() != k.back()) refuse_all("q and k differ in width");
  if (back(k, 2) != back(v, 2) || back(k, 3) != back(v, 3)) refuse_all("k and v differ in heads or length");
  if (back(q, 3) != back(k, 3) && (back(k, 3) == 0 || back(q, 3) % back(k, 3) != 0))
    refuse_all("the heads of q are no multiple of those of k");
  std::ranges::copy(q, result.begin());
  for (std::size_t axis = 0; axis + 3 < q.size(); ++axis) {
    for (const index_t extent : {k[axis], v[axis]}) {
      if (result[axis] == 1) result[axis] = extent;
      if (extent != 1 && extent != result[axis]) refuse_all("their batches do not broadcast");
    }
  }
  result.back() = back(k, 2);
  for (std::size_t n = 1; mask && n <= mask->size(); ++n) {
    if (back(*mask, n) != 1 && back(*mask, n) != back(result, n))
      refuse(layer, "the mask " + shape_text(*mask) + " does not broadcast to the scores " + shape_text(result));
  }
  result.back() = v.back();
  require_within(layer, "dropout", options.dropout, 0, 1);
  if (options.dropout > 0 && !options.seed)
    throw std::invalid_argument(layer + std::string(": dropout needs a seed; give each layer and step its own"));
  const double usual_scale = 1 / std::sqrt(static_cast<double>(std::max<index_t>(q.back(), 1)));
  return {back(q, 3),
          back(k, 3),
          back(q, 2),
          back(k, 2),
          q.back(),
          v.back(),
          back(k, 2) - (options.causal ? back(q, 2) : 0),
          options.scale.value_or(usual_scale),
          options.dropout,
          options.seed.value_or(seed{0})};
}

void check_rope(const char* layer, extents_ref x, extents_ref cosines, extents_ref sines) {
  if (x.back() % 2 != 0) refuse(layer, "x " + shape_text(x) + " has an odd width");
  require_shape(layer, "sin", sines, cosines);
  const auto fits = [](index_t own, index_t extent) { return own == 1 || own == extent; };
  if ((cosines.back() != x.back() && cosines.back() != x.back() / 2) ||
      !std::equal(cosines.rbegin() + 1, cosines.rend(), x.rbegin() + 1, fits))
    refuse(layer,
           "cos " + shape_text(cosines) + " does not broadcast to x " + shape_text(x) + ", or to half its width");
}

void check_groups(const char* layer, extents_ref x, index_t groups) {
  if (groups < 1 || x[1] % groups != 0)
    refuse(layer, std::to_string(groups) + " groups cannot share the channels of x " + shape_text(x) + " equally");
}

pooling plan_pooling(const char* layer, const shape_t<4>& x, const nn::pool2d_options& o) {
  const auto [down, across] = slide(layer, x, o.kernel, {.stride = o.stride, .padding = o.padding});
  if (2 * o.padding[0] > o.kernel[0] || 2 * o.padding[1] > o.kernel[1]) {
    refuse(layer, "padding " + shape_text(o.padding) + " is more than half the kernel " + shape_text(o.kernel));
  }
  return {x[0], x[1], down, across};
}

void check_resizing(const char* layer, const shape_t<4>& x, const shape_t<2>& size) {
  if (std::min({x[2], x[3], size[0], size[1]}) < 1)
    throw_shape_error(layer, "cannot bring the images of {} to the size {}; both need pixels", x, size);
  for (const int axis : {0, 1}) checked_count(layer, shape_t<2>{x[2 + axis] + 1, size[axis]}, 2);
}

}  // namespace etl_like::detail
