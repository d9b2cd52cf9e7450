// Nearly every program copies stored floats, combines two of them, or takes their sums, means and maxima. The library
// holds those kernels, once for each width of register, so that users' files need not compile them.
#pragma once

#include "etl_like/cpu/reduce_kernel.hpp"
#include "etl_like/op/extrema.hpp"
#include "etl_like/op/sums.hpp"

namespace etl_like::detail {

inline namespace ETL_LIKE_ISA {

template <class Op>
using of_two_floats = call<float, Op, read<float>, read<float>>;

using common_stages = stage_list<map_stage<read<float>>, map_stage<of_two_floats<add_fn>>,
                                 map_stage<of_two_floats<subtract_fn>>, map_stage<of_two_floats<multiply_fn>>,
                                 map_stage<of_two_floats<divide_fn>>, reduce_stage<sum_reducer<float>, read<float>>,
                                 reduce_stage<sum_reducer<float>, of_two_floats<multiply_fn>>,
                                 reduce_stage<mean_reducer<float>, read<float>>,
                                 reduce_stage<extreme_reducer<float, extreme::greatest>, read<float>>>;

}  // namespace ETL_LIKE_ISA

namespace compiled {

template <int Bytes>
struct stages {
  struct tables {
    cpu::kernel_table of[common_stages::size];
  };
  static const tables all;
};

extern template struct stages<ETL_LIKE_VECTOR_BYTES>;

}  // namespace compiled

inline namespace ETL_LIKE_ISA {

template <class Stage>
constexpr const cpu::kernel_table* kernels_of_stage() {
  if constexpr (constexpr int place = common_stages::place_of<Stage>(); place < common_stages::size) {
    return &compiled::stages<simd::vector_bytes>::all.of[place];
  } else {
    return &cpu_kernels<Stage>::table;
  }
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like::detail
