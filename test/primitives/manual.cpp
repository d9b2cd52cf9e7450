// The examples of docs/primitives.md, with their answers.
#include "etl_like/image.hpp"
#include "support/checks.hpp"

using namespace suite;

TEST_CASE("manual: the scaled sum") {
  el::tensor<float, 1> a{1, 3, 100, -100}, y;
  el::tensor<std::int8_t, 1> b{1, 0, 100, -100}, q;

  y = el::scaled_sum({0.5f, 2.f}, a, b);               // [2.5, 1.5, 250, -250]
  q = el::scaled_sum<std::int8_t>({0.5f, 2.f}, a, b);  // [2, 2, 127, -128]

  std::vector<float> scales{0.5f, 2.f};
  std::vector<el::any_view<1>> sources{a, b};  // or of tensors or views, if they have one type
  a = el::scaled_sum(scales, sources);         // in place

  CHECK_VALUES(y, vec({2.5, 1.5, 250, -250}));
  CHECK_VALUES(q, vec({2, 2, 127, -128}));
  CHECK_VALUES(a, vec({2.5, 1.5, 250, -250}));
}

TEST_CASE("manual: a blocked layout") {
  const index_t n = 2, c = 16, h = 3, w = 5;
  const auto plain = from_array<float, 4>(counting({n, c, h, w}));

  el::tensor<float, 5> blocked(n, c / 8, h, w, 8);  // nChw8c
  blocked = el::scaled_sum({1, 2}, blocked, el::permute<0, 1, 3, 4, 2>(el::reshape(plain, n, c / 8, 8, h, w)));

  CHECK(blocked(1, 1, 2, 4, 3) == 2 * plain(1, 11, 2, 4));
}

TEST_CASE("manual: image statistics") {
  const auto padded = from_array<std::uint8_t, 4>(counting({2, 2, 4, 3}));
  const index_t width = 3;

  auto batch = el::slice<2>(padded, 0, width);  // NHWC, without the padding of each row
  std::vector<el::image::roi> rois{el::image::roi::xywh(1, 0, 2, 2), el::image::roi::ltrb(1, 0, 2, 1)};
  el::tensor<std::uint64_t, 2> sums = el::image::sum(batch, el::image::nhwc, rois);  // [R, G, B, all] for each image
  el::tensor<float, 2> means = el::image::mean(batch, el::image::nhwc);              // whole images

  CHECK_VALUES(sums, shaped({2, 4}, {42, 46, 50, 138, 138, 142, 146, 426}));
  CHECK_VALUES(means, shaped({2, 4}, {9, 10, 11, 10, 33, 34, 35, 34}));
}
