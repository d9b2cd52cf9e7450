// The weights with which an axis is resized.
#include "etl_like/nn/resize.hpp"

#include <numeric>

namespace etl_like::detail {

axis_weights axis_weights::resizing(by rule, index_t from, index_t to) {
  axis_weights all;
  const auto add = [&](index_t source, double weight) {
    if (weight == 0) return;
    all.sources.push_back(source);
    all.weights.push_back(weight);
  };
  for (index_t i = 0; i < to; ++i) {
    if (rule == by::nearest) {
      // In float, as PyTorch does it, since another rounding would now and then pick the neighbour.
      const float scale = static_cast<float>(from) / static_cast<float>(to);
      add(from == to ? i : std::min(static_cast<index_t>(static_cast<float>(i) * scale), from - 1), 1);
    } else if (rule == by::bilinear) {
      const double scale = static_cast<double>(from) / static_cast<double>(to);
      const double centre = std::clamp((static_cast<double>(i) + 0.5) * scale - 0.5, 0., static_cast<double>(from - 1));
      const auto below = static_cast<index_t>(centre);
      add(below, 1 - (centre - static_cast<double>(below)));
      add(below + 1, centre - static_cast<double>(below));
    } else {
      const index_t first = i * from / to, end = ((i + 1) * from + to - 1) / to;
      for (index_t source = first; source < end; ++source) add(source, 1 / static_cast<double>(end - first));
    }
    all.starts.push_back(std::ssize(all.sources));
  }
  return all;
}

axis_weights axis_weights::transposed(index_t from) const {
  axis_weights all{std::vector<index_t>(static_cast<std::size_t>(from) + 1), sources, weights};
  for (const index_t source : sources) ++all.starts[source + 1];
  std::partial_sum(all.starts.begin(), all.starts.end(), all.starts.begin());
  std::vector<index_t> next = all.starts;
  for (index_t i = 0; i + 1 < std::ssize(starts); ++i) {
    for (index_t k = starts[i]; k < starts[i + 1]; ++k) {
      const index_t place = next[sources[k]]++;
      all.sources[place] = i;
      all.weights[place] = weights[k];
    }
  }
  return all;
}

void check_resizing(const char* layer, const shape_t<4>& x, const shape_t<2>& size) {
  if (std::min({x[2], x[3], size[0], size[1]}) < 1)
    throw_shape_error(layer, "cannot bring the images of {} to the size {}; both need pixels", x, size);
  for (const int axis : {0, 1}) checked_count(layer, shape_t<2>{x[2 + axis] + 1, size[axis]});
}

}  // namespace etl_like::detail
