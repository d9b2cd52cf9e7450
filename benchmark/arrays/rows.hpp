// The C++ side of the benchmark of array functions and fixed-size types.
#pragma once

#include <etl_like/io.hpp>
#include <map>

#include "serve.hpp"

namespace array_bench {

namespace el = etl_like;
using turns::runner;

inline constexpr el::index_t bins = 100, groups = 1000, best = 10;
inline constexpr float reach = 4;

struct input {
  el::tensor<float, 2> x;
  el::tensor<el::index_t, 1> labels;  // one for each row, below `groups`
};

// The rows of one contender, by name.
using row_table = std::map<std::string, std::function<runner(const input&)>>;

row_table library_rows();
row_table loop_rows();
row_table fixed_rows();
row_table eigen_rows();

// A row that calls `compute(result, x, labels)`, and keeps its result from run to run.
template <class T, int Rank, class Compute>
auto row(Compute compute) {
  return [compute](const input& given) -> runner {
    return [compute, given, result = el::tensor<T, Rank>()](const std::string& path) mutable {
      compute(result, given.x, given.labels);
      if (!path.empty()) el::save_npy(path, result);
    };
  };
}

}  // namespace array_bench
