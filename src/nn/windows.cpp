// Finds the runs of pixels that one element of a filter meets.
#include "windows.hpp"

#include <algorithm>

namespace etl_like::detail::cpu {
namespace {

constexpr std::size_t most_kept_moves = 4096;

// The windows [first, last) of an axis whose element `tap` is inside the image; window w's is w * stride + shift.
struct reach {
  index_t first, last, shift;

  reach(const sliding& s, index_t tap) : shift(tap * s.dilation - s.padding) {
    const auto windows_before = [&](index_t pixel) {
      return pixel <= shift ? 0 : s.stride == 1 ? pixel - shift : ceil_divide(pixel - shift, s.stride);
    };
    last = std::min(windows_before(s.input), s.output);
    first = std::min(windows_before(0), last);
  }
};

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

}  // namespace

window_matrix& window_matrix::aim(index_t planes, index_t first) {
  planes_ = planes;
  first_ = first;
  return *this;
}

void window_matrix::add_moves(index_t lanes, const matrix& to, index_t window, index_t width) {
  const index_t row = window / c_.across.output, column = window % c_.across.output, size = to.column;
  for (index_t i = 0; i < c_.down.kernel; ++i) {
    for (index_t j = 0; j < c_.across.kernel; ++j) {
      tap_starts_.push_back(moves_.size());
      const index_t line = (i * c_.across.kernel + j) * to.row;
      index_t unset = 0;  // the first column of a vector that no move has set
      const auto clear_up_to = [&](index_t end) {
        for (; unset < end; unset += lanes) moves_.push_back({line + unset * size, 0, 0, false});
      };
      each_run(c_, row, column, width, i, reach(c_.across, j), [&](index_t first, index_t pixel, index_t length) {
        clear_up_to(first & -lanes);
        for (index_t left = first & -lanes; left < first + length; left += lanes) {
          const index_t from = (pixel + (left - first) * c_.across.stride) * size;
          // Where the result is as wide as the image, the runs of several rows are one move with holes in it.
          if (left == unset || moves_.back().from != from)
            moves_.push_back({line + left * size, from, 0, left < unset});
          moves_.back().lanes |=
              (1U << std::min(first + length - left, lanes)) - (1U << std::max<index_t>(first - left, 0));
          unset = left + lanes;
        }
      });
      clear_up_to(width);
    }
  }
  tap_starts_.push_back(moves_.size());
}

// Moves are kept, since with few channels in a group, finding them takes longer than making them. Rows of windows that
// meet no padding above or below have the moves of the first such row, from further down the plane.
window_matrix::found_moves window_matrix::moves_for(const product_kernels& kernels, const matrix& to, index_t window,
                                                    index_t width) {
  const sliding& down = c_.down;
  const index_t row = window / c_.across.output, last_row = (window + width - 1) / c_.across.output;
  const bool is_inside = down.start(row) >= 0 && down.start(last_row) + (down.kernel - 1) * down.dilation < down.input;
  const index_t rows_on = is_inside ? down.start(row) / down.stride : 0;
  const recipe wanted{window - rows_on * c_.across.output, width, to.row, 0};
  auto known = std::ranges::find_if(recipes_, [&](const recipe& r) {
    return r.window == wanted.window && r.width == wanted.width && r.row_bytes == wanted.row_bytes;
  });
  if (known == recipes_.end()) {
    if (moves_.size() > most_kept_moves) recipes_.clear(), moves_.clear(), tap_starts_.clear();
    known = recipes_.insert(recipes_.end(), wanted);
    known->first_tap = tap_starts_.size();
    add_moves(kernels.lanes, to, wanted.window, width);
  }
  return {rows_on * down.stride * c_.across.input * to.column, &tap_starts_[known->first_tap]};
}

void window_matrix::pack(const product_kernels& kernels, const matrix& to, index_t top, index_t depth, index_t left,
                         index_t width) {
  const index_t window = first_ + left, taps = c_.down.kernel * c_.across.kernel, line = c_.across.output;
  const auto [offset, all_starts] = moves_for(kernels, to, window, width);
  const window_run down{window / line, ceil_divide(window + width, line) - window / line};
  const window_run across = down.count == 1 ? window_run{window % line, width} : window_run{0, line};
  // The rows may start and end within a channel.
  for (index_t row = top; row < top + depth;) {
    const index_t channel = row / taps, tap = row % taps, count = std::min(taps - tap, top + depth - row);
    const image_planes::found planes =
        images_.planes(kernels, planes_, {channel, count < taps ? 1 : (top + depth - row) / taps}, down, across);
    const std::size_t* starts = all_starts + tap;
    kernels.gather_windows({to.from(channel * taps - top, 0).at, taps * to.row, planes.at + offset, planes.step,
                            planes.channels, c_.across.stride, moves_.data() + starts[0],
                            moves_.data() + starts[count]});
    row += planes.channels * count;
  }
}

void window_matrix::add_to_pixels(const product_kernels& kernels, const matrix& from, index_t channels, index_t width) {
  const index_t taps = c_.down.kernel * c_.across.kernel;
  const auto [offset, starts] = moves_for(kernels, from, first_, width);
  kernels.scatter_windows({from.at, taps * from.row, planes_ + offset, c_.pixels() * from.column, channels,
                           c_.across.stride, moves_.data() + starts[0], moves_.data() + starts[taps]});
}

}  // namespace etl_like::detail::cpu
