// Operands and answers of the image statistics: u8 images of three channels -> [N, 4], each channel and then all.
#include "core/dataset.hpp"

namespace bench {
namespace {

constexpr index channels = 3;

enum class statistic { sum, min, max };

template <statistic Kind>
double combine(double a, double b) {
  return Kind == statistic::sum ? a + b : Kind == statistic::min ? std::min(a, b) : std::max(a, b);
}

// Sums are uint64, and extremes uint8.
template <statistic Kind, bool ChannelsLast>
void image_statistic(dataset& data, const extents& shape) {
  using result = std::conditional_t<Kind == statistic::sum, std::uint64_t, std::uint8_t>;
  const index area = shape[2] * shape[ChannelsLast ? 1 : 3];
  const index channel_step = ChannelsLast ? 1 : area, pixel_step = ChannelsLast ? channels : 1;
  auto* pixels = data.input<std::uint8_t>(shape, 64, 192);
  double* answers = data.output<result>({shape[0], channels + 1}, 0);
  for_each_index(shape[0], [=](index n) {
    double* answer = answers + n * (channels + 1);
    for (index c = 0; c < channels; ++c) {
      std::uint8_t* plane = pixels + n * channels * area + c * channel_step;
      // One low and one high pixel, or every plane would have the same extremes and any part of it would show them.
      for (const int base : {0, 192}) {
        const auto position = static_cast<index>(uniform(base, n * channels + c) * static_cast<double>(area));
        plane[position * pixel_step] = static_cast<std::uint8_t>(base + position % 64);
      }
      double value = plane[0];
      for (index i = 1; i < area; ++i) value = combine<Kind>(value, plane[i * pixel_step]);
      answer[c] = value;
      answer[channels] = c == 0 ? value : combine<Kind>(answer[channels], value);
    }
  });
}

const definitions defined_here{{"image_sum_nchw", image_statistic<statistic::sum, false>},
                               {"image_sum_nhwc", image_statistic<statistic::sum, true>},
                               {"image_min_nchw", image_statistic<statistic::min, false>},
                               {"image_min_nhwc", image_statistic<statistic::min, true>},
                               {"image_max_nchw", image_statistic<statistic::max, false>},
                               {"image_max_nhwc", image_statistic<statistic::max, true>}};

}  // namespace
}  // namespace bench
