// Prints per-channel statistics for a region of each image of a batch.
//   image_regions                      three made-up pictures
//   image_regions FILE.npy [X Y W H]   a uint8 batch of shape [N, H, W, C], over that region or whole
#include <etl_like/image.hpp>
#include <etl_like/io.hpp>
#include <iostream>
#include <string>

namespace el = etl_like;
using el::image::roi;

// Red rises to the right and green downwards; each picture has its own blue.
el::tensor<std::uint8_t, 4> gradients(el::index_t images, el::index_t height, el::index_t width) {
  el::tensor<std::uint8_t, 4> batch(images, height, width, 3);
  el::slice<3>(batch, 0, 1) = el::along<2, 4>(el::arange<std::int64_t>(width) * 255 / (width - 1));
  el::slice<3>(batch, 1, 2) = el::along<1, 4>(el::arange<std::int64_t>(height) * 255 / (height - 1));
  el::slice<3>(batch, 2, 3) = el::along<0, 4>(el::arange<std::int64_t>(images) * 100);
  return batch;
}

void report(const el::tensor<std::uint8_t, 4>& batch, const std::vector<roi>& regions) {
  const auto sum = el::image::sum(batch, el::image::nhwc, regions);
  const auto min = el::image::min(batch, el::image::nhwc, regions);
  const auto max = el::image::max(batch, el::image::nhwc, regions);
  const auto mean = el::image::mean(batch, el::image::nhwc, regions);
  const auto stddev = el::image::stddev(batch, el::image::nhwc, regions);
  std::cout << "A row for each image: each channel, then all together.\n";
  std::cout << "\nsum\n" << sum << '\n';
  std::cout << "\nmin\n" << min << '\n';
  std::cout << "\nmax\n" << max << '\n';
  std::cout << "\nmean\n" << mean << '\n';
  std::cout << "\nstddev\n" << stddev << '\n';
}

int main(int argc, char** argv) try {
  if (argc == 1) {
    // The top left corner, the right half, and a region that reaches past the image's edges.
    report(gradients(3, 120, 160), {roi::xywh(0, 0, 40, 30), roi::ltrb(80, 0, 159, 119), roi::xywh(150, 100, 64, 64)});
  } else if (argc == 2 || argc == 6) {
    const auto batch = el::load_npy<std::uint8_t, 4>(argv[1]);
    std::vector<roi> regions;
    if (argc == 6) {
      regions.assign(static_cast<std::size_t>(batch.extent(0)),
                     roi::xywh(std::stoll(argv[2]), std::stoll(argv[3]), std::stoll(argv[4]), std::stoll(argv[5])));
    }
    report(batch, regions);
  } else {
    std::cerr << "usage: image_regions [FILE.npy [X Y W H]]\n";
    return 2;
  }
} catch (const std::exception& error) {
  std::cerr << "image_regions: " << error.what() << '\n';
  return 1;
}
