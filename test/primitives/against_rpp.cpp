// The image statistics against the 75 values that AMD's RPP publishes for its test batch. That data is RPP's, so the
// environment variable ETL_LIKE_RPP_DATA names its folder; docs/primitives.md says what the folder holds.
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "etl_like/image.hpp"
#include "etl_like/io.hpp"
#include "support/checks.hpp"

using namespace suite;

namespace {

oracle::array statistic(const std::string& name, const tensor<std::uint8_t, 4>& batch, el::image::layout order) {
  using el::image::roi;
  const std::vector regions{roi::xywh(0, 0, 50, 50), roi::xywh(0, 0, 100, 100), roi::ltrb(0, 0, 149, 149)};
  if (name == "sum") return to_array(el::image::sum(batch, order, regions));
  if (name == "min") return to_array(el::image::min(batch, order, regions));
  if (name == "max") return to_array(el::image::max(batch, order, regions));
  if (name == "mean") return to_array(el::image::mean(batch, order, regions));
  REQUIRE(name == "stddev");
  return to_array(el::image::stddev(batch, order, regions));
}

}  // namespace

TEST_CASE("RPP's published statistics") {
  const char* named = std::getenv("ETL_LIKE_RPP_DATA");
  if (named == nullptr || *named == '\0') {
    std::puts("Skipped: ETL_LIKE_RPP_DATA does not name a folder with RPP's test images.");
    return;
  }
  const std::filesystem::path folder = named;
  const auto pixels = upload(el::load_npy<std::uint8_t, 4>(folder / "rgb_nhwc.npy"));
  const auto grey = upload(el::load_npy<std::uint8_t, 4>(folder / "grey_nchw.npy"));
  const tensor<std::uint8_t, 4> planes = el::permute<0, 3, 1, 2>(pixels);

  std::ifstream table(folder / "expected.csv");
  std::string line;
  REQUIRE(std::getline(table, line));
  int compared = 0;
  while (std::getline(table, line)) {
    CAPTURE(line);
    std::replace(line.begin(), line.end(), ',', ' ');
    std::istringstream fields(line);
    std::size_t image = 0;
    std::string name;
    fields >> image >> name;
    // Means and deviations are published to three decimals.
    const double allowed = name == "mean" || name == "stddev" ? 5.2e-4 : 0;
    const oracle::array interleaved = statistic(name, pixels, el::image::nhwc);
    const oracle::array planar = statistic(name, planes, el::image::nchw);
    double wanted = 0;
    for (std::size_t column = 0; column < 4 && fields >> wanted; ++column, ++compared) {
      CHECK(std::abs(interleaved.values.at(4 * image + column) - wanted) <= allowed);
      CHECK(std::abs(planar.values.at(4 * image + column) - wanted) <= allowed);
    }
    compared += fields >> wanted ? 1 : 0;
    CHECK(std::abs(statistic(name, grey, el::image::nchw).values.at(image) - wanted) <= allowed);
  }
  CHECK(compared == 75);
}
