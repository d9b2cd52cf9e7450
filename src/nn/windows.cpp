// Finds the runs of pixels that one element of a filter meets.
#include "windows.hpp"

#include <algorithm>

namespace etl_like::detail::cpu {
namespace {

constexpr index_t most_lanes = 64;  // the bits of a window_piece

// Calls run(column, pixel, length) for the part of each row of windows, among `width` from the one at (row, column),
// whose element (i, the one that `across` is of) is inside the image.
template <class Run>
void each_run(const convolution& c, index_t row, index_t column, index_t width, index_t i, const reach& across,
              const Run& run) {
  for (index_t origin = -column; origin < width; origin += c.across.output, ++row) {
    const index_t y = c.down.start(row) + i * c.down.dilation;
    const index_t first = std::max(across.first, -origin), last = std::min(across.last, width - origin);
    if (0 <= y && y < c.down.input && first < last)
      run(origin + first, y * c.across.input + first * c.across.stride + across.shift, last - first);
  }
}

template <class T>
void add_run(index_t to, index_t step, index_t from, index_t length) {
  auto* __restrict target = reinterpret_cast<T*>(to_pointer(to));
  const auto* __restrict source = reinterpret_cast<const T*>(to_pointer(from));
  if (step == 1) {
    for (index_t i = 0; i < length; ++i) target[i] += source[i];
  } else {
    for (index_t i = 0; i < length; ++i) target[i * step] += source[i];
  }
}

}  // namespace

reach::reach(const sliding& s, index_t tap) : shift(tap * s.dilation - s.padding) {
  const auto windows_before = [&](index_t pixel) {
    return pixel <= shift ? 0 : s.stride == 1 ? pixel - shift : ceil_divide(pixel - shift, s.stride);
  };
  last = std::min(windows_before(s.input), s.output);
  first = std::min(windows_before(0), last);
}

void window_matrix::pack(const product_kernels& kernels, const matrix& to, index_t top, index_t depth, index_t left,
                         index_t width) const {
  const index_t taps = c_.down.kernel * c_.across.kernel, plane_bytes = c_.pixels() * to.column;
  const index_t first_channel = top / taps, first_tap = top % taps;
  const index_t last_channel = (top + depth) / taps, last_tap = (top + depth) % taps;
  for (index_t done = 0; done < width; done += most_lanes) {
    const index_t window = first_ + left + done, lanes = std::min(most_lanes, width - done);
    const index_t row = window / c_.across.output, column = window % c_.across.output;
    for (index_t j = 0; j < c_.across.kernel; ++j) {
      const reach across(c_.across, j);
      for (index_t i = 0; i < c_.down.kernel; ++i) {
        window_piece pieces[most_lanes];
        int count = 0;
        // Where the result is as wide as the image, the runs of all rows are one piece with holes in it.
        each_run(c_, row, column, lanes, i, across, [&](index_t lane, index_t pixel, index_t length) {
          const index_t offset = pixel - lane * c_.across.stride;
          if (count == 0 || pieces[count - 1].offset != offset) pieces[count++] = {offset, 0};
          pieces[count - 1].lanes |= ~std::uint64_t{0} >> (most_lanes - length) << lane;
        });
        const index_t tap = i * c_.across.kernel + j, channel = first_channel + (tap < first_tap ? 1 : 0);
        kernels.gather_windows({to.from(channel * taps + tap - top, done).at, taps * to.row,
                                planes_ + channel * plane_bytes, plane_bytes,
                                last_channel + (tap < last_tap ? 1 : 0) - channel, lanes, c_.across.stride, pieces, count});
      }
    }
  }
}

void window_matrix::add_to_pixels(const matrix& from, index_t channels, index_t width) const {
  const index_t taps = c_.down.kernel * c_.across.kernel, size = from.column;
  const index_t row = first_ / c_.across.output, column = first_ % c_.across.output;
  for (index_t tap = 0; tap < taps; ++tap) {
    each_run(c_, row, column, width, tap / c_.across.kernel, reach(c_.across, tap % c_.across.kernel),
             [&](index_t window, index_t pixel, index_t length) {
               for (index_t channel = 0; channel < channels; ++channel) {
                 const index_t to = planes_ + (channel * c_.pixels() + pixel) * size;
                 const index_t terms = from.from(channel * taps + tap, window).at;
                 size == sizeof(float) ? add_run<float>(to, c_.across.stride, terms, length)
                                       : add_run<double>(to, c_.across.stride, terms, length);
               }
             });
  }
}

}  // namespace etl_like::detail::cpu
