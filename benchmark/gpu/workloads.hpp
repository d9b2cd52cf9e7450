// Whole models and their costly layers, with random weights. workloads.py has PyTorch's, under the same names.
#pragma once

#include <etl_like/gpu.hpp>
#include <functional>
#include <string>
#include <vector>

namespace bench {

struct prepared_work {
  std::function<void()> run;
  std::function<etl_like::tensor<float, 1>()> result;  // of the last run
};

struct workload {
  std::string name;
  std::function<prepared_work()> prepare;
  double tolerance = 1e-3;  // as a share of the largest result
  int checked_run = 1;      // A later loss shows whether the backward pass and the step were right.
};

// Those that say most come first. workloads.cpp is compiled once for the GPU, and once for the host's answers.
template <class Space>
std::vector<workload> workloads();
template <>
std::vector<workload> workloads<etl_like::host>();
template <>
std::vector<workload> workloads<etl_like::gpu::device>();

}  // namespace bench
