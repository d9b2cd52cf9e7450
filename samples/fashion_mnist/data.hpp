// Fashion-MNIST in memory, and shuffled batches of it.
#pragma once

#include <algorithm>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "support/idx.hpp"

namespace fashion {

namespace el = etl_like;

inline constexpr el::index_t side = 28, classes = 10;

struct batch {
  el::tensor<float, 4> images;  // [N, 1, side, side], in [0, 1]
  el::tensor<std::uint8_t, 1> labels;
};

class dataset {
 public:
  // `part` is "train" or "t10k".
  dataset(const std::filesystem::path& folder, const std::string& part)
      : images_(samples::read_idx<3>(folder / (part + "-images-idx3-ubyte.gz"))),
        labels_(samples::read_idx<1>(folder / (part + "-labels-idx1-ubyte.gz"))) {
    if (labels_.empty() || images_.shape() != el::shape_t<3>{size(), side, side}) {
      throw el::io_error((folder / part).string() + ": the files do not hold one 28 x 28 image for each label");
    }
  }

  el::index_t size() const { return labels_.size(); }

  std::vector<el::index_t> in_order() const {
    std::vector<el::index_t> order(static_cast<std::size_t>(size()));
    std::iota(order.begin(), order.end(), 0);
    return order;
  }

  std::vector<el::index_t> shuffled(std::mt19937_64& random) const {
    auto order = in_order();
    std::shuffle(order.begin(), order.end(), random);
    return order;
  }

  // Reuses the batch's storage.
  void load(std::span<const el::index_t> chosen, batch& into) const {
    const auto indices = el::borrow(chosen.data(), chosen.size());
    into.images = el::expand_dims<1>(images_[indices]) / 255.F;
    into.labels = labels_[indices];
  }

 private:
  el::tensor<std::uint8_t, 3> images_;
  el::tensor<std::uint8_t, 1> labels_;
};

// Piece `number` of an order that is cut into pieces of this size; the last may be shorter.
inline std::span<const el::index_t> piece(std::span<const el::index_t> order, el::index_t size, el::index_t number) {
  const auto rest = order.subspan(static_cast<std::size_t>(size * number));
  return rest.first(std::min(rest.size(), static_cast<std::size_t>(size)));
}

}  // namespace fashion
