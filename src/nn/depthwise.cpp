// A plane is copied with its padding, and with a stride it is dealt out into *phases*. Then each tap is one offset from
// its result, wherever that is.
#include "depthwise.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "../machine/copy.hpp"
#include "../machine/elements.hpp"
#include "../product/jobs.hpp"
#include "planes.hpp"

namespace etl_like::detail::cpu {
namespace {

constexpr index_t most_stride = 2, most_reach = 31;
constexpr index_t most_box_windows = 8192, widest_box = 1024;  // for the filters' gradient, whose lanes sum a box
constexpr index_t enough_depthwise_jobs = 16;

index_t reach_of(const sliding& axis) { return (axis.kernel - 1) * axis.dilation; }
index_t count_taps(const convolution& c) { return c.down.kernel * c.across.kernel; }

bool is_depthwise(const convolution& c) {
  return c.inputs == 1 && c.outputs == 1 && std::max(c.down.stride, c.across.stride) <= most_stride &&
         std::max(reach_of(c.down), reach_of(c.across)) <= most_reach;
}

// Where the pixels that a box of windows reads lie in scratch memory.
class phased_plane {
 public:
  // With a `spare` row and column it also holds the last pixels, which no window may read.
  phased_plane(const convolution& c, window_run down, window_run across, index_t size, index_t spare)
      : c_(c),
        down_(down),
        across_(across),
        size_(size),
        height_(down.count + reach_of(c.down) / c.down.stride + spare),
        pitch_(across.count + reach_of(c.across) / c.across.stride + spare),
        phase_bytes_(round_up(height_ * pitch_ * size, cache_line) + filter_margin) {
    offsets_.reserve(static_cast<std::size_t>(count_taps(c)));
    for (index_t y = 0; y <= reach_of(c.down); y += c.down.dilation) {
      for (index_t x = 0; x <= reach_of(c.across); x += c.across.dilation) {
        offsets_.push_back((y % c.down.stride * c.across.stride + x % c.across.stride) * phase_bytes_ +
                           (y / c.down.stride * pitch_ + x / c.across.stride) * size);
      }
    }
  }

  index_t phase_bytes() const { return phase_bytes_; }
  index_t bytes() const { return c_.down.stride * c_.across.stride * phase_bytes_; }
  std::span<const index_t> offsets() const { return offsets_; }
  block_operand rows_at(index_t address) const { return {address, pitch_ * size_, size_}; }
  // As one long row, with what lies between the windows' rows.
  filter_taps taps_on(index_t phases) const {
    return {phases, offsets_.data(), count_taps(c_), (down_.count - 1) * pitch_ + across_.count};
  }

  // Calls visit(the phase's offset, its first pixel's offset in it, its pixels in `plane`, rows, columns).
  template <class Visit>
  void each_phase(const block_operand& plane, const Visit& visit) const {
    for (index_t y = 0, phase = 0; y < c_.down.stride; ++y) {
      for (index_t x = 0; x < c_.across.stride; ++x, phase += phase_bytes_) {
        const index_t top = c_.down.start(down_.first) + y, left = c_.across.start(across_.first) + x;
        const window_run rows = inside(c_.down, top, height_), columns = inside(c_.across, left, pitch_);
        if (rows.count <= 0 || columns.count <= 0) continue;
        const block_operand pixels{
            plane.from(top + rows.first * c_.down.stride, left + columns.first * c_.across.stride).at,
            plane.row_step * c_.down.stride, plane.column_step * c_.across.stride};
        visit(phase, rows_at(0).from(rows.first, columns.first).at, pixels, rows.count, columns.count);
      }
    }
  }

  // From a dense plane. The padding is left as it is.
  void fill(index_t phases, index_t plane) const {
    each_phase({plane, c_.across.input * size_, size_},
               [&](index_t phase, index_t first, const block_operand& pixels, index_t rows, index_t columns) {
                 copy_block(rows_at(phases + phase + first), pixels, rows, columns, static_cast<int>(size_));
               });
  }

  // From a dense plane of a value for each window.
  void lay_windows(index_t to, index_t plane) const {
    copy_block(rows_at(to), block_operand{plane, c_.across.output * size_, size_}.from(down_.first, across_.first),
               down_.count, across_.count, static_cast<int>(size_));
  }

 private:
  // Which of `count` places, a stride apart from `start` on, are pixels.
  static window_run inside(const sliding& axis, index_t start, index_t count) {
    const index_t first = ceil_divide(std::max<index_t>(-start, 0), axis.stride);
    return {first, std::min(count, ceil_divide(std::max<index_t>(axis.input - start, 0), axis.stride)) - first};
  }

  const convolution& c_;
  window_run down_, across_;
  index_t size_, height_, pitch_, phase_bytes_;
  std::vector<index_t> offsets_;
};

index_t cleared_scratch(multiplier& engine, index_t bytes) {
  const index_t start = engine.scratch(bytes);
  std::memset(to_pointer(start), 0, static_cast<std::size_t>(bytes));
  return start;
}

// Calls visit(a tap's number) down each column of the filter, first for one phase and then for the next.
template <class Visit>
void each_tap_downwards(const convolution& c, const Visit& visit) {
  for (index_t x = 0; x < c.across.kernel; ++x) {
    for (index_t first = 0; first < c.down.stride; ++first) {
      for (index_t y = first; y < c.down.kernel; y += c.down.stride) visit(y * c.across.kernel + x);
    }
  }
}

// Some taps of each channel's filter. Those that follow each other downwards become stacks.
class stacked_filter {
 public:
  struct tap {
    index_t number, offset;
  };

  stacked_filter(std::vector<tap> taps, index_t pitch) : taps_(std::move(taps)), pitch_(pitch), weights_(taps_.size()) {
    for (const tap& own : taps_) {
      if (stacks_.empty() || own.offset != stacks_.back().offset + stacks_.back().count * pitch)
        stacks_.push_back({own.offset, 0});
      ++stacks_.back().count;
    }
  }

  // `filter` has all the taps. A result whose columns are not adjacent goes through `spare`.
  template <class T>
  void apply(const product_kernels& kernels, const T* filter, index_t origin, const block_operand& result, index_t rows,
             index_t columns, index_t spare) {
    constexpr int size = sizeof(T);
    for (std::size_t i = 0; i < taps_.size(); ++i)
      store(weights_.data(), static_cast<index_t>(i), filter[taps_[i].number]);
    const block_operand to = result.column_step == size ? result : block_operand{spare, pitch_, size};
    kernels.apply_taps({origin, pitch_, to.at, to.row_step, rows, columns, stacks_.data(),
                        stacks_.data() + stacks_.size(), weights_.data()});
    if (result.column_step != size) copy_block(result, to, rows, columns, size);
  }

 private:
  std::vector<tap> taps_;
  std::vector<tap_stack> stacks_;
  index_t pitch_;
  std::vector<double> weights_;  // or floats
};

// The filters of a tile's channels, in the type of the sums.
template <class T>
std::vector<T> filters_of(const convolution& c, dtype stored, const product_tile& tile,
                          const product_kernels& kernels) {
  const access& all = tile.operands[1];
  const index_t count = tile.extents[2] * count_taps(c);
  std::vector<T> own(static_cast<std::size_t>(count + cache_line));
  kernels.pack({as_address(own.data()), std::ssize(own) * index_t{sizeof(T)}, sizeof(T), dtype_of<T>},
               {all.origin + tile.start[2] * count_taps(c) * all.bytes, count * all.bytes, all.bytes, stored}, 1,
               count);
  return own;
}

// Calls visit(the plane's number in the batch, its channel in the tile, its part of the tile).
template <class Visit>
void each_plane(const convolution& c, const product_tile& tile, const Visit& visit) {
  const axis_array& strides = tile.result.strides;
  for (index_t image = 0; image < tile.extents[3]; ++image) {
    for (index_t own = 0; own < tile.extents[2]; ++own) {
      visit((tile.start[3] + image) * c.groups + tile.start[2] + own, own,
            block_operand{tile.result.origin + image * strides[3] + own * strides[2], strides[1], strides[0]});
    }
  }
}

template <class T>
bool are_finite(std::span<const T> values) {
  return std::ranges::all_of(values, [](T x) { return std::isfinite(x); });
}

template <class T>
void filter_planes(const convolution& c, dtype stored, const product_tile& tile, multiplier& engine) {
  const product_kernels& kernels = engine.kernels(dtype_of<T>);
  const phased_plane layout(c, {tile.start[1], tile.extents[1]}, {tile.start[0], tile.extents[0]}, sizeof(T), 0);
  const index_t phases = cleared_scratch(engine, layout.bytes() + layout.phase_bytes());
  const std::vector<T> filters = filters_of<T>(c, stored, tile, kernels);
  std::vector<stacked_filter::tap> taps;
  taps.reserve(layout.offsets().size());
  each_tap_downwards(c, [&](index_t tap) { taps.push_back({tap, layout.offsets()[tap]}); });
  stacked_filter filter(std::move(taps), layout.rows_at(0).row_step);
  image_planes images(c, tile.operands[0], dtype_of<T>);
  image_planes::found some{};
  each_plane(c, tile, [&](index_t plane, index_t channel, const block_operand& result) {
    if (some.channels == 0) {
      some = images.planes(kernels, images.sheet_at(plane), {0, std::min(kernels.lanes, tile.extents[2] - channel)},
                           {tile.start[1], tile.extents[1]}, {tile.start[0], tile.extents[0]});
    }
    layout.fill(phases, some.at);
    some.at += some.step, --some.channels;
    filter.apply(kernels, &filters[channel * count_taps(c)], phases, result, tile.extents[1], tile.extents[0],
                 phases + layout.bytes());
  });
}

// Each phase of the gradient has only that phase's taps, which look backwards from it. They meet zeros where there is
// no window, and that would spread a weight that is not finite.
template <class T>
bool unfilter_planes(const convolution& c, dtype stored, const product_tile& tile, multiplier& engine) {
  const product_kernels& kernels = engine.kernels(dtype_of<T>);
  const std::vector<T> filters = filters_of<T>(c, stored, tile, kernels);
  if (!are_finite<T>(filters)) return false;
  const phased_plane layout(c, {0, c.down.output}, {0, c.across.output}, sizeof(T), 1);
  const index_t room = layout.phase_bytes(), windows = cleared_scratch(engine, 3 * room) + room;
  std::vector<stacked_filter> of_phase;
  for (index_t phase = 0; phase < layout.bytes(); phase += room) {
    std::vector<stacked_filter::tap> taps;
    each_tap_downwards(c, [&](index_t tap) {
      if (const index_t offset = layout.offsets()[tap] - phase; 0 <= offset && offset < room)
        taps.push_back({tap, -offset});
    });
    std::ranges::reverse(taps);
    of_phase.emplace_back(std::move(taps), layout.rows_at(0).row_step);
  }
  each_plane(c, tile, [&](index_t plane, index_t channel, const block_operand& result) {
    layout.lay_windows(windows, tile.operands[0].origin + plane * c.windows() * index_t{sizeof(T)});
    layout.each_phase(result,
                      [&](index_t phase, index_t first, const block_operand& pixels, index_t rows, index_t columns) {
                        of_phase[phase / room].apply(kernels, &filters[channel * count_taps(c)], windows + first,
                                                     pixels, rows, columns, windows + room);
                      });
  });
  return true;
}

}  // namespace

bool convolve_depthwise(const convolution& c, const factor_types& types, const product_tile& tile, multiplier& engine) {
  if (!is_depthwise(c)) return false;
  (types.sums == dtype::float32 ? filter_planes<float> : filter_planes<double>)(c, types.b, tile, engine);
  return true;
}

bool convolve_depthwise_to_input(const convolution& c, const factor_types& types, const product_tile& tile,
                                 multiplier& engine) {
  return is_depthwise(c) &&
         (types.sums == dtype::float32 ? unfilter_planes<float> : unfilter_planes<double>)(c, types.b, tile, engine);
}

// The shape alone decides which boxes go into which partial sum. A pixel that is not finite would spread as above.
template <class T>
bool convolve_depthwise_to_weight(const convolution& c, const T* dy, const T* x, T* dw) {
  if (!is_depthwise(c) || c.images * c.groups == 0) return false;
  const index_t width = std::min(c.across.output, widest_box),
                height = std::min(c.down.output, most_box_windows / width);
  const index_t across = ceil_divide(c.across.output, width), boxes = across * ceil_divide(c.down.output, height);
  const index_t terms = c.images * boxes, parts = std::min(terms, ceil_divide(enough_depthwise_jobs, c.groups));
  const index_t weights = c.groups * count_taps(c);
  std::vector<double> totals(static_cast<std::size_t>(parts * weights));
  const auto run_job = [&](index_t job, multiplier& engine) {
    const index_t part = job / c.groups, channel = job % c.groups;
    std::vector<double> own(static_cast<std::size_t>(count_taps(c)));
    std::optional<phased_plane> layout;
    for (index_t term = terms * part / parts, box = -1, phases = 0; term < terms * (part + 1) / parts; ++term) {
      if (std::exchange(box, term / c.images) != term / c.images) {
        const index_t top = box / across * height, left = box % across * width;
        layout.emplace(c, window_run{top, std::min(height, c.down.output - top)},
                       window_run{left, std::min(width, c.across.output - left)}, sizeof(T), 0);
        phases = cleared_scratch(engine, layout->bytes() + layout->phase_bytes());
      }
      const index_t plane = term % c.images * c.groups + channel, windows = phases + layout->bytes();
      layout->fill(phases, as_address(x + plane * c.pixels()));
      layout->lay_windows(windows, as_address(dy + plane * c.windows()));
      engine.kernels(dtype_of<T>).sum_taps(layout->taps_on(phases), windows, own.data());
    }
    std::ranges::copy(own, totals.begin() + job * count_taps(c));
  };
  share_products(parts * c.groups, static_cast<double>(weights) * static_cast<double>(c.images * c.windows()), run_job);
  add_partial_sums(totals.data(), totals.data() + weights, parts - 1, weights);
  std::transform(totals.begin(), totals.begin() + weights, dw, [](double total) { return static_cast<T>(total); });
  return are_finite<T>({dw, dw + weights});
}

template bool convolve_depthwise_to_weight(const convolution&, const float*, const float*, float*);
template bool convolve_depthwise_to_weight(const convolution&, const double*, const double*, double*);

}  // namespace etl_like::detail::cpu
