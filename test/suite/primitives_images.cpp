// Image statistics over regions. test/primitives holds them to RPP's published values.
#include "etl_like/image.hpp"
#include "support/tuning.hpp"

#if defined(ETL_LIKE_TEST_RUNNER)
#include "gpu/runner/runner.hpp"
#endif

using namespace suite;
using el::image::nchw;
using el::image::nhwc;
using el::image::roi;

namespace {

struct statistics {
  oracle::array sum, min, max, mean, stddev;
  bool has_empty = false;

  // `x` is [N, C, H, W]. Each pixel is asked whether it is inside, so nothing is clipped.
  statistics(const oracle::array& x, const std::vector<roi>& regions)
      : sum({x.shape[0], x.shape[1] == 1 ? 1 : x.shape[1] + 1}, {}), min(sum), max(sum), mean(sum), stddev(sum) {
    auto pixel = x.values.begin();
    for (index_t n = 0; n < x.shape[0]; ++n) {
      const roi r = regions.empty() ? roi::ltrb(0, 0, 1 << 30, 1 << 30) : regions[n];
      oracle::numbers all;
      for (index_t c = 0; c < x.shape[1]; ++c) {
        oracle::numbers own;
        for (index_t row = 0; row < x.shape[2]; ++row) {
          for (index_t column = 0; column < x.shape[3]; ++column, ++pixel) {
            if (r.left <= column && column <= r.right && r.top <= row && row <= r.bottom) own.push_back(*pixel);
          }
        }
        append(own);
        all.insert(all.end(), own.begin(), own.end());
      }
      if (x.shape[1] != 1) append(all);
    }
  }

  void append(const oracle::numbers& values) {
    const double total = std::accumulate(values.begin(), values.end(), 0.0), count = static_cast<double>(values.size());
    double squares = 0, least = oracle::inf, most = -oracle::inf;
    for (const double v : values) {
      squares += (v - total / count) * (v - total / count);
      least = std::min(least, v);
      most = std::max(most, v);
    }
    has_empty |= values.empty();
    sum.values.push_back(total);
    min.values.push_back(least);
    max.values.push_back(most);
    mean.values.push_back(total / count);
    stddev.values.push_back(std::sqrt(squares / count));
  }
};

// Planes or pixels with padded rows, or any strides at all.
layout batch_layout(dice& d, const oracle::extents& shape) {
  const index_t channels = shape[1], height = shape[2], width = shape[3], padding = d.pick({0, 0, 1, 13});
  const index_t room = shape[0] * channels * height * (width + padding) + 1, area = height * (width + padding);
  if (d.one_in(4)) return random_layout(d, shape, true);
  if (d.one_in(2)) return {shape, {channels * area, area, width + padding, 1}, 1, room};
  return {shape, {channels * area, 1, channels * width + padding * (channels > 0 ? 1 : 0), channels}, 1, room};
}

std::vector<roi> random_regions(dice& d, const oracle::extents& shape) {
  std::vector<roi> regions(d.one_in(4) ? 0 : shape[0]);
  const index_t outside = d.one_in(3) ? 3 : 0;
  for (roi& r : regions) {
    const index_t x = d.below(shape[3] / 3 + 1 + 2 * outside) - outside,
                  y = d.below(shape[2] / 3 + 1 + outside) - outside;
    const index_t width = shape[3] + 1 - d.below(shape[3] + 1 + outside / 3);
    r = roi::xywh(x, y, width, shape[2] + 1 - d.below(shape[2] + 1));
  }
  return regions;
}

}  // namespace

TEST_CASE("image statistics: the manual's example, in both layouts and both kinds of region") {
  const tensor<std::uint8_t, 4> planes{{{{1, 2, 3}, {4, 5, 6}}, {{10, 20, 30}, {40, 50, 60}}, {{7, 7, 7}, {7, 7, 7}}}};
  const tensor<std::uint8_t, 4> pixels = el::permute<0, 2, 3, 1>(planes);
  const std::vector<roi> regions{roi::xywh(1, 0, 2, 2)};
  CHECK(regions[0] == roi::ltrb(1, 0, 2, 1));
  for (const auto order : {nchw, nhwc}) {
    const auto& batch = order == nchw ? planes : pixels;
    const tensor<std::uint64_t, 2> sums = el::image::sum(batch, order, regions);
    CHECK_VALUES(sums, shaped({1, 4}, {16, 160, 28, 204}));
    CHECK_VALUES(el::image::min(batch, order, regions), shaped({1, 4}, {2, 20, 7, 2}));
    CHECK_VALUES(el::image::max(batch, order, {roi::ltrb(1, 0, 2, 1)}), shaped({1, 4}, {6, 60, 7, 60}));
    CHECK_VALUES(el::image::mean(batch, order, regions), shaped({1, 4}, {4, 40, 7, 17}));
    CHECK_VALUES(el::image::stddev(batch, order, regions), shaped({1, 4}, {1.5811, 15.811, 0, 18.713}), 5e-5);
    CHECK_VALUES(el::image::sum(batch, order), shaped({1, 4}, {21, 210, 42, 273}));
  }
}

TEST_CASE("image statistics: regions are clipped, and bad ones throw") {
  const tensor<std::uint8_t, 4> grey{{{{1, 2, 3}, {4, 5, 6}}}};
  constexpr index_t far = std::numeric_limits<index_t>::max();
  CHECK_VALUES(el::image::sum(grey, nchw, {roi::xywh(2, 1, far, far)}), shaped({1, 1}, {6}));
  CHECK_VALUES(el::image::sum(grey, nchw, {roi::ltrb(-far, -far, far, far)}), shaped({1, 1}, {21}));
  CHECK_VALUES(el::image::sum(grey, nchw, {roi::xywh(far, 0, far, 1)}), shaped({1, 1}, {0}));
  CHECK_VALUES(el::image::mean(grey, nchw, {roi::xywh(1, 1, 0, 1)}), shaped({1, 1}, {oracle::nan}));
  CHECK_THROWS_AS(el::image::min(grey, nchw, {roi::xywh(3, 0, 1, 1)}), el::shape_error);
  CHECK_THROWS_AS(el::image::sum(grey, nchw, {roi::xywh(0, 0, -1, 1)}), el::shape_error);
  CHECK_THROWS_AS(el::image::sum(grey, nchw, {roi::ltrb(0, 2, 1, 0)}), el::shape_error);
  CHECK_THROWS_WITH_AS(el::image::max(grey, nchw, std::vector<roi>(2)),
                       "image::max: needs one region for each image, but has 2 for 1", el::shape_error);
}

TEST_CASE("image statistics: no total overflows, and a large offset does not cancel") {
  const tensor<std::uint16_t, 0> white(65535);
  CHECK_VALUES(el::image::sum(el::broadcast_to(white, 1, 1, 300, 300), nchw), shaped({1, 1}, {65535.0 * 300 * 300}));
  const auto dark = from_array<std::int8_t, 4>(oracle::broadcast(-128.0, {1, 512, 70, 2}));
  CHECK_VALUES(el::image::sum(dark, nhwc), shaped({1, 3}, {-128 * 512 * 70, -128 * 512 * 70, -256 * 512 * 70}));

  const tensor<float, 4> offset{{{{30000}, {30001}, {30005}}}};
  CHECK_VALUES(el::image::stddev(offset, nchw), shaped({1, 1}, {std::sqrt(14.0 / 3)}), 1e-6);
}

TEST_CASE("image statistics: NaN counts only inside the region, and extremes may be infinite") {
  const tensor<float, 4> x{{{{suite::nan, -suite::inf, -suite::inf}}}, {{{1, suite::nan, 2}}}};
  const std::vector<roi> regions(2, roi::xywh(1, 0, 2, 1));
  CHECK_VALUES(el::image::max(x, nchw, regions), shaped({2, 1}, {-oracle::inf, oracle::nan}));
  CHECK_VALUES(el::image::min(x, nchw, regions), shaped({2, 1}, {-oracle::inf, oracle::nan}));
}

TEST_CASE_TEMPLATE("image statistics: any shape, strides and regions", T, std::uint8_t, std::int8_t, el::half, float) {
  // These cross the limits of a patch on the CPU, and of a block and its table of regions on the GPU.
  const std::vector<oracle::extents> large{{1, 3, 530, 35}, {1, 3, 2, 6000}, {130, 2, 3, 4}};
  for (int seed = 0; seed < seed_count(24); ++seed) {
    CAPTURE(seed);
    dice d(seed + 1000 * static_cast<int>(el::dtype_of<T>));
    const oracle::extents shape = seed < 6 ? large[seed / 2] : random_shape(d, 4, 2000, true);
    sample<T, 4> x(d, batch_layout(d, shape));
    const std::vector<roi> regions = random_regions(d, shape);
    const statistics wanted(x.values(), regions);
    const auto order = d.one_in(2) ? nchw : nhwc;
    const auto batch = order == nchw ? x.view() : el::permute<0, 2, 3, 1>(x.view());

    CHECK_VALUES(el::image::sum(batch, order, regions), wanted.sum);
    CHECK_VALUES(el::image::mean(batch, order, regions), wanted.mean, 1e-7);
    CHECK_VALUES(el::image::stddev(batch, order, regions), wanted.stddev, 2e-6);
    if (wanted.has_empty) {
      CHECK_THROWS_AS(el::image::max(batch, order, regions), el::shape_error);
    } else {
      CHECK_VALUES(el::image::min(batch, order, regions), wanted.min);
      CHECK_VALUES(el::image::max(batch, order, regions), wanted.max);
    }
  }
}

#if defined(ETL_LIKE_TEST_RUNNER)
TEST_CASE("image statistics: a batch takes two launches, and the host does not wait") {
  const tensor<std::uint8_t, 4> batch(100, 4, 4, 3);
  std::vector<roi> regions(100, roi::xywh(0, 0, 2, 2));
  regions[7].right = 3;
  runner::counted() = {};
  const auto sums = el::image::sum(batch, nhwc, regions);
  CHECK(runner::counted().launches == 2);
  CHECK(runner::counted().waits == 0);
}
#endif
