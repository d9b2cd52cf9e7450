// oneDNN's primitives, versions 2.6 and 3. Only execution is timed: primitives and memory objects are made beforehand.
#include <omp.h>

#include <oneapi/dnnl/dnnl.hpp>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "core/implementation.hpp"

// Version 3 takes a second memory descriptor in places where version 2 has one for both sides.
#if DNNL_VERSION_MAJOR >= 3
#define SINCE_V3(...) __VA_ARGS__,
#else
#define SINCE_V3(...)
#endif

namespace bench::onednn {
namespace {

using dnnl::memory;
using dnnl::prop_kind;
using type = memory::data_type;
using flags = dnnl::normalization_flags;
using arguments = std::unordered_map<int, memory>;

#if DNNL_VERSION_MAJOR >= 3
using softmax_forward = dnnl::softmax_forward;
using softmax_backward = dnnl::softmax_backward;
#else
using softmax_forward = dnnl::softmax_v2_forward;
using softmax_backward = dnnl::softmax_v2_backward;
#endif

const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

template <class Primitive, class... Args>
auto describe(const Args&... args) {
#if DNNL_VERSION_MAJOR >= 3
  return typename Primitive::primitive_desc(engine(), args...);
#else
  return typename Primitive::primitive_desc(typename Primitive::desc(args...), engine());
#endif
}

template <class Primitive, class Forward, class... Args>
auto describe_backward(const Forward& forward, const Args&... args) {
#if DNNL_VERSION_MAJOR >= 3
  return typename Primitive::primitive_desc(engine(), args..., forward);
#else
  return typename Primitive::primitive_desc(typename Primitive::desc(args...), engine(), forward);
#endif
}

memory::desc dense(const extents& shape, type element = type::f32) {
  extents strides(shape.size(), 1);
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape[axis];
  return {shape, element, strides};
}

memory wrap(const buffer& operand, const memory::desc& layout) { return {layout, engine(), operand.data}; }
memory wrap(const buffer& operand) { return wrap(operand, dense(operand.shape)); }

// The string that impl_info_str() gives, which a primitive's C++ interface does not offer.
const char* kernel_name(const dnnl::primitive& primitive) {
  const char* name = nullptr;
  dnnl::error::wrap_c_api(
      dnnl_primitive_desc_query(primitive.get_primitive_desc(), dnnl_query_impl_info_str, 0, static_cast<void*>(&name)),
      "could not ask for a primitive's kernel");
  return name;
}

kernel runner(dnnl::primitive primitive, arguments operands) {
  if (const char* name = kernel_name(primitive); std::string_view(name).starts_with("ref"))
    throw unsupported("it has only its reference code, which is not meant to be fast");
  return [primitive = std::move(primitive), operands = std::move(operands), stream = dnnl::stream(engine())]() mutable {
    primitive.execute(stream, operands);
    stream.wait();
  };
}

// A primitive fixes its thread count when it is made.
template <kernel (*SetUp)(const problem&)>
kernel on_threads(const problem& p) {
  omp_set_num_threads(p.threads);
  try {
    return SetUp(p);
  } catch (const dnnl::error& error) {
    if (error.status == dnnl_unimplemented) throw unsupported(error.what());
    throw;
  }
}

kernel bias_mean(const problem& p) {
  extents kept(p.inputs[0].shape.size(), 1);
  kept[1] = p.inputs[0].shape[1];
  const auto source = dense(p.inputs[0].shape), result = dense(kept);
  return runner(dnnl::reduction(describe<dnnl::reduction>(dnnl::algorithm::reduction_mean, source, result, 0.F, 0.F)),
                {{DNNL_ARG_SRC, wrap(p.inputs[0])}, {DNNL_ARG_DST, wrap(p.outputs[0], result)}});
}

// Inference without given statistics computes them as training does, and spares the ReLU mask.
template <bool ChannelsLast>
kernel batch_norm_relu(const problem& p) {
  using primitive = dnnl::batch_normalization_forward;
  const auto [n, a, b, c] = p.dims<4>();
  const auto data =
      ChannelsLast ? memory::desc({n, c, a, b}, type::f32, memory::format_tag::nhwc) : dense({n, a, b, c});
  return runner(primitive(describe<primitive>(prop_kind::forward_inference, data, SINCE_V3(data) norm_epsilon,
                                              flags::use_scale | flags::use_shift | flags::fuse_norm_relu)),
                {{DNNL_ARG_SRC, wrap(p.inputs[0], data)},
                 {DNNL_ARG_SCALE, wrap(p.inputs[1])},
                 {DNNL_ARG_SHIFT, wrap(p.inputs[2])},
                 {DNNL_ARG_DST, wrap(p.outputs[0], data)}});
}

template <dnnl::algorithm Algorithm>
kernel softmax(const problem& p) {
  const auto data = dense(p.inputs[0].shape);
  return runner(softmax_forward(describe<softmax_forward>(prop_kind::forward_inference, Algorithm, data, data, 1)),
                {{DNNL_ARG_SRC, wrap(p.inputs[0])}, {DNNL_ARG_DST, wrap(p.outputs[0])}});
}

kernel row_norm(const problem& p, flags options) {
  using primitive = dnnl::layer_normalization_forward;
  const auto data = dense(p.inputs[0].shape);
  arguments operands{
      {DNNL_ARG_SRC, wrap(p.inputs[0])}, {DNNL_ARG_SCALE, wrap(p.inputs[1])}, {DNNL_ARG_DST, wrap(p.outputs[0])}};
  if (p.inputs.size() > 2) operands.emplace(DNNL_ARG_SHIFT, wrap(p.inputs[2]));
  return runner(
      primitive(describe<primitive>(prop_kind::forward_inference, data, SINCE_V3(data) norm_epsilon, options)),
      operands);
}

kernel layer_norm(const problem& p) { return row_norm(p, flags::use_scale | flags::use_shift); }

kernel rms_norm([[maybe_unused]] const problem& p) {
#if DNNL_VERSION_MAJOR * 100 + DNNL_VERSION_MINOR >= 309
  return row_norm(p, flags::use_scale | flags::rms_norm);
#else
  throw unsupported("RMS norm needs oneDNN 3.9");
#endif
}

template <type Element>
kernel scaled_sum(const problem& p) {
  const auto data = dense(p.inputs[0].shape, Element);
  const std::vector<float> factors(scales.begin(), scales.end());
  const std::vector<memory::desc> sources(factors.size(), data);
  arguments operands{{DNNL_ARG_DST, wrap(p.outputs[0], data)}};
  int slot = DNNL_ARG_MULTIPLE_SRC;
  for (const buffer& source : p.inputs) operands.emplace(slot++, wrap(source, data));
#if DNNL_VERSION_MAJOR >= 3
  return runner(dnnl::sum(dnnl::sum::primitive_desc(engine(), data, factors, sources)), operands);
#else
  return runner(dnnl::sum(dnnl::sum::primitive_desc(data, factors, sources, engine())), operands);
#endif
}

kernel add_transposed(const problem& p) {
  const auto data = dense(p.inputs[0].shape);
  const memory::desc transposed(p.inputs[0].shape, type::f32, memory::format_tag::ba);
  return runner(dnnl::binary(describe<dnnl::binary>(dnnl::algorithm::binary_add, data, transposed, data)),
                {{DNNL_ARG_SRC_0, wrap(p.inputs[0])},
                 {DNNL_ARG_SRC_1, wrap(p.inputs[1], transposed)},
                 {DNNL_ARG_DST, wrap(p.outputs[0])}});
}

template <class Forward, class Backward>
kernel norm_backward(const problem& p) {
  const auto data = dense(p.inputs[0].shape);
  const flags options = flags::use_scale | flags::use_shift;
  const auto forward = describe<Forward>(prop_kind::forward_training, data, SINCE_V3(data) norm_epsilon, options);
  return runner(Backward(describe_backward<Backward>(forward, prop_kind::backward, data, data,
                                                     SINCE_V3(data) norm_epsilon, options)),
                {{DNNL_ARG_SRC, wrap(p.inputs[0])},
                 {DNNL_ARG_DIFF_DST, wrap(p.inputs[1])},
                 {DNNL_ARG_SCALE, wrap(p.inputs[2])},
                 {DNNL_ARG_SHIFT, wrap(p.inputs[2])},  // Version 2 asks for it, though no gradient depends on it.
                 {DNNL_ARG_MEAN, wrap(p.inputs[3])},
                 {DNNL_ARG_VARIANCE, wrap(p.inputs[4])},
                 {DNNL_ARG_DIFF_SRC, wrap(p.outputs[0])},
                 {DNNL_ARG_DIFF_SCALE, wrap(p.outputs[1])},
                 {DNNL_ARG_DIFF_SHIFT, wrap(p.outputs[2])}});
}

kernel softmax_gradient(const problem& p) {
  const auto data = dense(p.inputs[0].shape);
  const auto algorithm = dnnl::algorithm::softmax_accurate;
  const auto forward = describe<softmax_forward>(prop_kind::forward_training, algorithm, data, data, 1);
  return runner(softmax_backward(describe_backward<softmax_backward>(forward, algorithm, data, data, data, 1)),
                {{DNNL_ARG_DST, wrap(p.inputs[0])},
                 {DNNL_ARG_DIFF_DST, wrap(p.inputs[1])},
                 {DNNL_ARG_DIFF_SRC, wrap(p.outputs[0])}});
}

const registration registered(
    "oneDNN",
    {{"column_mean", on_threads<bias_mean>},
     {"channel_mean", on_threads<bias_mean>},
     {"batch_norm_relu", on_threads<batch_norm_relu<false>>},
     {"batch_norm_relu_nhwc", on_threads<batch_norm_relu<true>>},
     {"softmax", on_threads<softmax<dnnl::algorithm::softmax_accurate>>},
     {"log_softmax", on_threads<softmax<dnnl::algorithm::softmax_log>>},
     {"layer_norm", on_threads<layer_norm>},
     {"rms_norm", on_threads<rms_norm>},
     {"add_transposed", on_threads<add_transposed>},
     {"sum_of_four", on_threads<scaled_sum<type::f32>>},
     {"scaled_sum_f32", on_threads<scaled_sum<type::f32>>},
     {"scaled_sum_bf16", on_threads<scaled_sum<type::bf16>>},
     {"scaled_sum_s8", on_threads<scaled_sum<type::s8>>},
     {"batch_norm_backward",
      on_threads<norm_backward<dnnl::batch_normalization_forward, dnnl::batch_normalization_backward>>},
     {"layer_norm_backward",
      on_threads<norm_backward<dnnl::layer_normalization_forward, dnnl::layer_normalization_backward>>},
     {"softmax_backward", on_threads<softmax_gradient>}},
    version_text(dnnl::version()->major, dnnl::version()->minor, dnnl::version()->patch));

}  // namespace
}  // namespace bench::onednn
