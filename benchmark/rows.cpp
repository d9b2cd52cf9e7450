// Every row of the benchmark: a workload from workloads/ and a shape.
#include "harness/registry.hpp"

namespace bench {

std::vector<row> all_rows() {
  const extents large_planes{64, 64, 56, 56}, small_planes{256, 512, 7, 7}, wide_rows{8192, 1024};
  std::vector<row> rows{
      {"bandwidth", "read", {1 << 26}},
      {"bandwidth", "copy", {1 << 25}},

      {"core", "weighted_sum", {4096}},
      {"core", "weighted_sum", {1 << 20}},
      {"core", "weighted_sum", {1 << 25}},
      {"core", "column_mean", {256, 1024}},
      {"core", "column_mean", {8192, 4096}},
      {"core", "column_mean", {4'000'000, 3}},
      {"core", "channel_mean", large_planes},
      {"core", "channel_mean", small_planes},
      {"core", "channel_moments", large_planes},
      {"core", "channel_moments", small_planes},
      {"core", "batch_norm_relu", large_planes},
      {"core", "batch_norm_relu", small_planes},
      {"core", "softmax", wide_rows},
      {"core", "layer_norm", wide_rows},
      {"core", "nearest_centre", {20'000, 64, 64}},
      {"core", "sum_of_four", {1 << 23}},

      {"variants", "softmax", {400'000, 10}},
      {"variants", "batch_norm_relu_nhwc", {64, 56, 56, 64}},
      {"variants", "add_transposed", {2000, 3000}},
      {"variants", "sliced_row_mean", {8192, 4096}},
      {"variants", "weighted_sum_f64", {1 << 24}},
      {"variants", "softmax_f64", {4096, 1024}},
      {"variants", "column_mean_bf16", {8192, 4096}},
      {"variants", "column_mean_u8", {60'000, 784}},

      {"formulas", "rms_norm", wide_rows},
      {"formulas", "log_softmax", wide_rows},
      {"formulas", "adam", {1 << 23}},

      {"one_thread", "weighted_sum", {1 << 25}, mode::one_thread},
      {"one_thread", "batch_norm_relu", large_planes, mode::one_thread},
      {"one_thread", "softmax", wide_rows, mode::one_thread},

      {"tenfold", "channel_mean", {640, 64, 56, 56}, mode::no_peers},
      {"tenfold", "batch_norm_relu", {640, 64, 56, 56}, mode::no_peers},
      {"tenfold", "softmax", {81'920, 1024}, mode::no_peers},
      {"tenfold", "nearest_centre", {200'000, 64, 64}, mode::no_peers},

      {"scaled_sum", "scaled_sum_f32", {1 << 23}},
      {"scaled_sum", "scaled_sum_bf16", {1 << 23}},
      {"scaled_sum", "scaled_sum_s8", {1 << 23}},

      {"tiny", "add_half", {3}, mode::no_peers},
      {"tiny", "dot", {3}, mode::no_peers},
      {"tiny", "matmul", {4, 4}, mode::no_peers},
      {"tiny", "centre_rows", {4, 4}, mode::no_peers},

      {"backward", "batch_norm_backward", large_planes},
      {"backward", "layer_norm_backward", wide_rows},
      {"backward", "softmax_backward", wide_rows},
  };
  for (index size = 1000; size <= 100'000'000; size *= 10) rows.push_back({"asum", "asum", {size}});
  for (const std::string statistic : {"sum", "min", "max"}) {
    rows.push_back({"image", "image_" + statistic + "_nchw", {32, 3, 1080, 1920}});
    rows.push_back({"image", "image_" + statistic + "_nhwc", {32, 1080, 1920, 3}});
  }
  return rows;
}

}  // namespace bench
