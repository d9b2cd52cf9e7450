// The library's side of the scaled sums, asum and the image statistics.
#include <etl_like/image.hpp>

#include "core/library/operands.hpp"

namespace bench::library {
namespace {

// The run-time list, which is what oneDNN takes. The row sum_of_four times the same sum as a formula.
template <class T>
void scaled_sum(const problem& p) {
  std::vector<el::view<const T, 1>> sources;
  for (std::size_t k = 0; k < p.inputs.size(); ++k) sources.push_back(input<1, T>(p, k));
  output<1, T>(p, 0) = el::scaled_sum<T>(scales, sources);
}

void asum(const problem& p) { *p.out(0) = el::blas::asum(p.dims<1>()[0], p.in(0), 1); }

template <el::image::layout Order>
void image_sum(const problem& p) {
  output<2, std::uint64_t>(p, 0) = el::image::sum(input<4, std::uint8_t>(p, 0), Order);
}

template <el::image::layout Order>
void image_min(const problem& p) {
  output<2, std::uint8_t>(p, 0) = el::image::min(input<4, std::uint8_t>(p, 0), Order);
}

template <el::image::layout Order>
void image_max(const problem& p) {
  output<2, std::uint8_t>(p, 0) = el::image::max(input<4, std::uint8_t>(p, 0), Order);
}

const registration registered("etl_like", {{"scaled_sum_f32", scaled_sum<float>},
                                           {"scaled_sum_bf16", scaled_sum<el::bfloat16>},
                                           {"scaled_sum_s8", scaled_sum<std::int8_t>},
                                           {"asum", asum},
                                           {"image_sum_nchw", image_sum<el::image::nchw>},
                                           {"image_sum_nhwc", image_sum<el::image::nhwc>},
                                           {"image_min_nchw", image_min<el::image::nchw>},
                                           {"image_min_nhwc", image_min<el::image::nhwc>},
                                           {"image_max_nchw", image_max<el::image::nchw>},
                                           {"image_max_nhwc", image_max<el::image::nhwc>}});

}  // namespace
}  // namespace bench::library
