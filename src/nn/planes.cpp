// Turns the rows that some windows read.
#include "planes.hpp"

#include <algorithm>

#include "etl_like/cpu/kernel_table.hpp"

namespace etl_like::detail::cpu {
namespace {

constexpr index_t most_turned_bytes = 1 << 20;

window_run pixels_under(const sliding& axis, window_run windows) {
  const index_t first = std::max<index_t>(axis.start(windows.first), 0);
  const index_t last = axis.start(windows.first + windows.count - 1) + (axis.kernel - 1) * axis.dilation;
  return {first, std::max<index_t>(std::min(last + 1, axis.input) - first, 0)};
}

bool is_read(const sliding& axis, window_run windows, index_t pixel) {
  for (index_t tap = 0; tap < axis.kernel; ++tap) {
    const index_t window = axis.reader(pixel, tap);
    if (window >= windows.first && window < windows.first + windows.count) return true;
  }
  return false;
}

}  // namespace

image_planes::image_planes(const convolution& c, const access& x, dtype type)
    : c_(c),
      x_(x),
      type_(type),
      pixel_step_(c.pixels() <= 1 ? x.bytes : x.strides[c.across.input == 1 ? 1 : 0]),
      has_even_pixels_(c.down.input <= 1 || c.pixels() == 0 || x.strides[1] == c.across.input * pixel_step_) {}

index_t image_planes::sheet_at(index_t sheet) const {
  return x_.origin + sheet / c_.groups * x_.strides[3] + sheet % c_.groups * c_.inputs * x_.strides[2];
}

image_planes::found image_planes::planes(const product_kernels& kernels, index_t sheet_at, window_run channels,
                                         window_run down, window_run across) {
  const index_t size = x_.bytes, row_bytes = c_.across.input * size, first = sheet_at + channels.first * x_.strides[2];
  if (has_even_pixels_ && pixel_step_ == size) return {first, x_.strides[2], channels.count};
  const window_run rows = pixels_under(c_.down, down), columns = pixels_under(c_.across, across);
  // Packing fills out a row's last vector.
  const index_t span = std::max<index_t>(rows.count - 1, 0) * row_bytes + columns.count * size;
  const index_t step = ((ceil_divide(span, cache_line) + 1) | 1) * cache_line;
  channels.count = std::clamp<index_t>(most_turned_bytes / step, 1, channels.count);
  if (channels.count * step > turned_bytes_) {
    turned_ = host::allocate(static_cast<std::size_t>(channels.count * step));
    turned_bytes_ = channels.count * step;
  }
  const index_t at = as_address(turned_.data()) - rows.first * row_bytes - columns.first * size;
  for (index_t y = rows.first; y < rows.first + rows.count && columns.count > 0; ++y) {
    if (!is_read(c_.down, down, y)) continue;
    kernels.pack({at + y * row_bytes + columns.first * size, step, size, type_},
                 {first + y * x_.strides[1] + columns.first * x_.strides[0], x_.strides[2], x_.strides[0], type_},
                 channels.count, columns.count);
  }
  return {at, step, channels.count};
}

access dense_images(const convolution& c, const void* x, dtype type) {
  const auto size = static_cast<int>(size_of(type));
  return {as_address(x),
          access::memory,
          size,
          {size, c.across.input * size, c.pixels() * size, c.groups * c.inputs * c.pixels() * size}};
}

}  // namespace etl_like::detail::cpu
