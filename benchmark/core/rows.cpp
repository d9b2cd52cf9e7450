// The suite's rows: each is a workload from workloads/ and a shape.
#include "core/contest.hpp"

namespace bench {
namespace {

[[maybe_unused]] const bool added = [] {
  const extents large_planes{64, 64, 56, 56}, small_planes{256, 512, 7, 7}, wide_rows{8192, 1024};
  add_workloads("Core rows", field::everyone,
                {{"weighted_sum", {4096}},
                 {"weighted_sum", {1 << 20}},
                 {"weighted_sum", {1 << 25}},
                 {"column_mean", {256, 1024}},
                 {"column_mean", {8192, 4096}},
                 {"column_mean", {4'000'000, 3}},
                 {"channel_mean", large_planes},
                 {"channel_mean", small_planes},
                 {"channel_moments", large_planes},
                 {"channel_moments", small_planes},
                 {"batch_norm_relu", large_planes},
                 {"batch_norm_relu", small_planes},
                 {"softmax", wide_rows},
                 {"layer_norm", wide_rows},
                 {"nearest_centre", {20'000, 64, 64}},
                 {"sum_of_four", {1 << 23}}});
  add_workloads("Other formulas, layouts and types", field::libraries,
                {{"softmax", {400'000, 10}},
                 {"batch_norm_relu_nhwc", {64, 56, 56, 64}},
                 {"add_transposed", {2000, 3000}},
                 {"sliced_row_mean", {8192, 4096}},
                 {"weighted_sum_f64", {1 << 24}},
                 {"softmax_f64", {4096, 1024}},
                 {"column_mean_bf16", {8192, 4096}},
                 {"column_mean_u8", {60'000, 784}},
                 {"rms_norm", wide_rows},
                 {"log_softmax", wide_rows},
                 {"adam", {1 << 23}}});
  add_workloads("One thread", field::one_thread,
                {{"weighted_sum", {1 << 25}}, {"batch_norm_relu", large_planes}, {"softmax", wide_rows}});
  add_workloads("Ten times the size", field::loop,
                {{"channel_mean", {640, 64, 56, 56}},
                 {"batch_norm_relu", {640, 64, 56, 56}},
                 {"softmax", {81'920, 1024}},
                 {"nearest_centre", {200'000, 64, 64}}});
  add_workloads(
      "Backward passes by hand", field::libraries,
      {{"batch_norm_backward", large_planes}, {"layer_norm_backward", wide_rows}, {"softmax_backward", wide_rows}});
  for (const std::string type : {"f32", "bf16", "s8"})
    add_workloads("Primitives", field::libraries, {{"scaled_sum_" + type, {1 << 23}}});
  for (index size = 1000; size <= 100'000'000; size *= 10)
    add_workloads("Primitives", field::libraries, {{"asum", {size}}});
  for (const std::string name : {"image_sum", "image_min", "image_max"}) {
    add_workloads("Primitives", field::libraries,
                  {{name + "_nchw", {32, 3, 1080, 1920}}, {name + "_nhwc", {32, 1080, 1920, 3}}});
  }
  return true;
}();

}  // namespace
}  // namespace bench
