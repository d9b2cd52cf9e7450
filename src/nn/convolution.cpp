// Convolution on the CPU: the filters, as they lie, times panels that are gathered from the image.
#include <algorithm>
#include <numeric>

#include "../product/jobs.hpp"
#include "../product/narrow.hpp"
#include "depthwise.hpp"
#include "windows.hpp"

namespace etl_like::detail::cpu {
namespace {

// The axes of an image batch, as the scheduler numbers them.
constexpr int column_axis = 0, row_axis = 1, channel_axis = 2, image_axis = 3;
constexpr axis_set plane_axes = 1U << column_axis | 1U << row_axis, channel_axes = 1U << channel_axis;

constexpr index_t least_block_windows = 128;
constexpr index_t least_narrow_outputs = 8;  // of a group; with fewer, most of a panel would be idle
constexpr index_t partials_bytes = 32 << 20, enough_weight_jobs = 16;

index_t taps_of(const convolution& c) { return c.down.kernel * c.across.kernel; }

// Each window is one pixel, and each pixel one window.
bool is_pointwise(const convolution& c) {
  return taps_of(c) == 1 && c.down.stride * c.across.stride == 1 && c.down.padding + c.across.padding == 0 &&
         c.windows() == c.pixels();
}

// Calls visit(sheet, first, count, result) for the part of the tile in each *sheet*, which is one group's channels of
// one image. `first` counts from the group's first channel.
template <class Visit>
void each_sheet(const convolution& c, index_t per_group, const product_tile& tile, const Visit& visit) {
  const index_t begin = tile.start[channel_axis], end = begin + tile.extents[channel_axis];
  for (index_t image = 0; image < tile.extents[image_axis]; ++image) {
    for (index_t channel = begin; channel < end;) {
      const index_t first = channel % per_group, count = std::min(per_group - first, end - channel);
      visit((tile.start[image_axis] + image) * c.groups + channel / per_group, first, count,
            tile.result.origin + image * tile.result.strides[image_axis] +
                (channel - begin) * tile.result.strides[channel_axis]);
      channel += count;
    }
  }
}

// How many of the tile's rows follow each other as one, in the result and in a plane this wide.
index_t rows_together(const product_tile& tile, index_t width) {
  const axis_array& strides = tile.result.strides;
  const bool continues = width == 1 || strides[row_axis] == width * strides[column_axis];
  return tile.extents[column_axis] == width && continues ? tile.extents[row_axis] : 1;
}

index_t pixel_step(const product_tile& tile, index_t width) {
  return tile.result.strides[width == 1 ? row_axis : column_axis];
}

// The windows of a block of `rows` rows that stays in cache.
index_t block_windows(const convolution& c, index_t rows, index_t size, const tuning& sizes) {
  const index_t most = std::max(sizes.product_tile_bytes / size / rows, least_block_windows);
  return round_up(ceil_divide(c.windows(), ceil_divide(c.windows(), most)), cache_line / size);
}

// Calls multiply(the first filter, the product but for its a, the source of its b or else null, how often b is read)
// for each product that a tile of the forward pass is made of.
template <class Multiply>
void each_product(const convolution& c, dtype type, const product_tile& tile, multiplier& engine,
                  const Multiply& multiply) {
  const index_t together = rows_together(tile, c.across.output);
  const bool is_one_product = tile.extents[image_axis] == 1 && together == tile.extents[row_axis];
  window_matrix& windows = engine.companion<window_matrix>(c, tile.operands[0], type);
  const bool reads_pixels = is_pointwise(c) && windows.images().has_even_pixels();
  each_sheet(c, c.outputs, tile, [&](index_t sheet, index_t first, index_t count, index_t result) {
    const index_t planes = windows.images().sheet_at(sheet);
    for (index_t row = 0; row < tile.extents[row_axis]; row += together) {
      const index_t window = (tile.start[row_axis] + row) * c.across.output + tile.start[column_axis];
      const matrices p{
          count,
          together * tile.extents[column_axis],
          c.depth(),
          {},
          // With a source, b only tells one run of windows from another.
          reads_pixels ? windows.images().pixels_at(planes).from(0, window) : matrix{planes, window, 0, type},
          {result + row * tile.result.strides[row_axis], tile.result.strides[channel_axis],
           pixel_step(tile, c.across.output), type}};
      multiply(sheet % c.groups * c.outputs + first, p, reads_pixels ? nullptr : &windows.aim(planes, window),
               is_one_product && count < c.outputs ? tile.times : 1);
    }
  });
}

}  // namespace

product_form form_of(const convolution& c, conv_pass pass) {
  if (pass == conv_pass::forward) return {channel_axes, plane_axes, 0, c.depth(), c.outputs};
  // Neighbouring windows add to the same pixels, so a tile holds whole planes.
  return {channel_axes, plane_axes, plane_axes, ceil_divide(c.outputs * taps_of(c) * c.windows(), c.pixels()),
          c.inputs};
}

void convolve(const convolution& c, const factor_types& types, const product_tile& tile, multiplier& engine) {
  if (convolve_depthwise(c, types, tile, engine)) return;
  const access& w = tile.operands[1];
  const matrix filters{w.origin, c.depth() * w.bytes, w.bytes, types.b};
  each_product(c, types.sums, tile, engine, [&](index_t first, matrices p, panel_source* windows, index_t times) {
    p.a = filters.from(first, 0);
    windows == nullptr ? engine.multiply(p, {1, times}) : engine.multiply(p, *windows, times);
  });
}

void convolve(const convolution& c, const narrow_matrix& filters, const product_tile& tile, multiplier& engine) {
  if (c.groups == 1 || c.outputs >= least_narrow_outputs) {
    return each_product(c, dtype::float32, tile, engine,
                        [&](index_t first, const matrices& p, panel_source* windows, index_t) {
                          engine.multiply({filters, first, p.m, p.n, p.b.transposed(), p.c.transposed()}, windows);
                        });
  }
  constexpr index_t size = sizeof(float);
  const index_t first = tile.start[channel_axis], count = tile.extents[channel_axis];
  std::vector<float> own(static_cast<std::size_t>(count * c.depth() + cache_line));
  const matrix widened{as_address(own.data()), c.depth() * size, size, dtype::float32};
  widened_weight source(filters, 0, engine.sizes());
  // Each row's last vector runs over into the next, so they are written in order.
  for (index_t i = 0; i < count; ++i)
    source.pack(engine.kernels(dtype::float32), widened.from(i, 0), first + i, 1, 0, c.depth());
  product_tile in_float = tile;
  in_float.operands[1] = {widened.from(-first, 0).at, access::memory, size, {}};
  convolve(c, {dtype::float32, dtype::float32, dtype::float32}, in_float, engine);
}

// The terms of a block of windows are one product, which is then added to the pixels.
void convolve_to_input(const convolution& c, const factor_types& types, const product_tile& tile, multiplier& engine) {
  if (convolve_depthwise_to_input(c, types, tile, engine)) return;
  const access &dy = tile.operands[0], &w = tile.operands[1];
  const index_t size = dy.bytes, taps = taps_of(c), together = rows_together(tile, c.across.input);
  const product_kernels& kernels = engine.kernels(types.sums);
  window_matrix& windows = engine.companion<window_matrix>(c, access{}, types.sums);
  each_sheet(c, c.inputs, tile, [&](index_t sheet, index_t first, index_t count, index_t result) {
    const index_t block = block_windows(c, count * taps, size, engine.sizes()), plane_bytes = c.pixels() * size;
    const index_t with_margins = round_up(count * plane_bytes, cache_line) + 2 * scatter_margin;
    const index_t start = engine.scratch(with_margins + count * taps * block * size), planes = start + scatter_margin;
    const matrix terms{start + with_margins, block * size, size, types.sums};
    const matrix filters{w.origin + sheet % c.groups * c.outputs * c.depth() * w.bytes, w.bytes, c.depth() * w.bytes,
                         types.b};
    const matrix gradients{dy.origin + sheet * c.outputs * c.windows() * size, c.windows() * size, size, types.a};
    std::memset(to_pointer(start), 0, static_cast<std::size_t>(with_margins));
    for (index_t window = 0; window < c.windows(); window += block) {
      const index_t width = std::min(block, c.windows() - window);
      engine.multiply(
          matrices{count * taps, width, c.outputs, filters.from(first * taps, 0), gradients.from(0, window), terms});
      windows.aim(planes, window).add_to_pixels(kernels, terms, count, width);
    }
    for (index_t row = 0; row < c.down.input; row += together) {
      kernels.unpack({result + row * tile.result.strides[row_axis], tile.result.strides[channel_axis],
                      pixel_step(tile, c.across.input), types.sums},
                     {planes + row * c.across.input * size, plane_bytes, size, types.sums}, count,
                     together * c.across.input, false);
    }
  });
}

// The shape alone decides which blocks go into which partial sum, so the bits do not depend on the threads.
template <class T>
void convolve_to_weight(const convolution& c, const T* dy, const T* x, T* dw) {
  if (convolve_depthwise_to_weight(c, dy, x, dw)) return;
  constexpr index_t size = sizeof(T);
  const tuning& sizes = current_tuning();
  // A job takes these rows of the windows' matrix, and a share of its columns.
  const index_t bands = ceil_divide(c.depth(), sizes.product_depth), band = ceil_divide(c.depth(), bands);
  const index_t block = block_windows(c, band, size, sizes), blocks = ceil_divide(c.windows(), block);
  const index_t terms = c.images * blocks, weights = c.groups * c.outputs * c.depth();
  const double multiplies = static_cast<double>(weights) * static_cast<double>(c.images * c.windows());
  const index_t parts =
      std::min({terms, 1 + partials_bytes / size / weights, ceil_divide(enough_weight_jobs, bands * c.groups)});
  const auto partials = allocate_view<T, host>("conv2d_backward", make_shape(parts - 1, weights));

  const auto run_job = [&](index_t job, multiplier& engine) {
    const index_t part = job / (c.groups * bands), group = job / bands % c.groups, first = terms * part / parts;
    const index_t top = job % bands * band, rows = std::min(band, c.depth() - top);
    const matrix total{as_address((part == 0 ? dw : &partials(part - 1, 0)) + group * c.outputs * c.depth() + top),
                       c.depth() * size, size, dtype_of<T>};
    const matrix windows{engine.scratch(band * block * size), block * size, size, dtype_of<T>};
    window_matrix& source = engine.companion<window_matrix>(c, dense_images(c, x, dtype_of<T>), dtype_of<T>);
    for (index_t term = first; term < terms * (part + 1) / parts && rows > 0; ++term) {
      const index_t sheet = term / blocks * c.groups + group, window = term % blocks * block;
      const index_t width = std::min(block, c.windows() - window);
      source.aim(as_address(x + sheet * c.inputs * c.pixels()), window)
          .pack(engine.kernels(dtype_of<T>), windows, top, rows, 0, width);
      const matrix gradients{as_address(dy + sheet * c.outputs * c.windows() + window), c.windows() * size, size,
                             dtype_of<T>};
      engine.multiply(matrices{c.outputs, rows, width, gradients, windows.transposed(), total, term != first});
    }
  };
  share_products(parts * c.groups * bands, multiplies, run_job);
  add_partial_sums(dw, partials.data(), parts - 1, weights);
}

template void convolve_to_weight(const convolution&, const float*, const float*, float*);
template void convolve_to_weight(const convolution&, const double*, const double*, double*);

void convolve_whole(const tiled_operation& operation, const convolution& c, const void* payload,
                    const shape_t<4>& shape, void* result, const void* a, const void* b) {
  const auto size = static_cast<int>(size_of(operation.sums));
  product_tile tile{{},
                    {},
                    {as_address(result), access::memory, size, {}},
                    {dense_images(c, a, operation.sums), {as_address(b), access::memory, size, {}}},
                    1};
  std::ranges::reverse_copy(shape, tile.extents.begin());
  std::ranges::transform(dense_strides(shape), tile.result.strides.rend() - 4,
                         [&](index_t step) { return step * size; });
  multiplier engine(current_tuning());
  operation.run(payload, tile, engine);
}

}  // namespace etl_like::detail::cpu
