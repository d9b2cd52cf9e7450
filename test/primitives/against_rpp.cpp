// Our image statistics, and the 75 values that AMD's RPP publishes for its test batch, against plain loops. That data
// is RPP's, so the environment variable ETL_LIKE_RPP_DATA names its folder; docs/primitives.md says what the folder
// holds.
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "etl_like/image.hpp"
#include "etl_like/io.hpp"
#include "support/checks.hpp"
#include "support/peer.hpp"
#include "support/skip.hpp"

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

// Of one image's square in a batch of planes. The column after the last channel is for all of them.
double exact_statistic(const std::string& name, const tensor<std::uint8_t, 4>& planes, index_t image, index_t column) {
  const index_t side = 50 * (image + 1);
  oracle::numbers values;
  for (index_t channel = 0; channel < planes.extent(1); ++channel) {
    if (column != channel && column != planes.extent(1)) continue;
    for (index_t i = 0; i < side * side; ++i) values.push_back(planes.at(image, channel, i / side, i % side));
  }
  if (name == "sum") return oracle::sum(values);
  if (name == "min") return oracle::min(values);
  if (name == "max") return oracle::max(values);
  return name == "mean" ? oracle::mean(values) : std::sqrt(oracle::var(values));
}

}  // namespace

TEST_CASE("RPP's published statistics") {
  const char* named = std::getenv("ETL_LIKE_RPP_DATA");
  if (named == nullptr || *named == '\0')
    return skip("ETL_LIKE_RPP_DATA does not name a folder with RPP's test images.");
  const std::filesystem::path folder = named;
  const auto pixels = upload(el::load_npy<std::uint8_t, 4>(folder / "rgb_nhwc.npy"));
  const auto grey = upload(el::load_npy<std::uint8_t, 4>(folder / "grey_nchw.npy"));
  const tensor<std::uint8_t, 4> planes = el::permute<0, 3, 1, 2>(pixels);

  std::ifstream table(folder / "expected.csv");
  std::string line;
  REQUIRE(std::getline(table, line));
  int compared = 0;
  peer rpp("RPP");
  while (std::getline(table, line)) {
    CAPTURE(line);
    std::replace(line.begin(), line.end(), ',', ' ');
    std::istringstream fields(line);
    index_t image = 0;
    std::string name;
    fields >> image >> name;
    // Means and deviations are published to three decimals.
    const double allowed = name == "mean" || name == "stddev" ? 5.2e-4 : 0;
    const oracle::array interleaved = statistic(name, pixels, el::image::nhwc);
    const oracle::array planar = statistic(name, planes, el::image::nchw);
    const auto judge = [&](double wanted, double published, std::initializer_list<double> ours) {
      for (const double got : ours) CHECK(std::abs(got - wanted) <= std::min(allowed, 5e-6 * wanted));
      rpp.record(std::abs(published - wanted) <= allowed, published, wanted, [&] { return line; });
    };
    double published = 0;
    for (index_t column = 0; column < 4 && fields >> published; ++column, ++compared) {
      judge(exact_statistic(name, planes, image, column), published,
            {interleaved.values.at(4 * image + column), planar.values.at(4 * image + column)});
    }
    compared += fields >> published ? 1 : 0;
    judge(exact_statistic(name, grey, image, 0), published, {statistic(name, grey, el::image::nchw).values.at(image)});
  }
  CHECK(compared == 75);
  rpp.report();
}
