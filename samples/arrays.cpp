// Three programs that are usually written with NumPy: a periodic heat equation, k-means and a radial histogram.
#include <etl_like/etl_like.hpp>
#include <iostream>
#include <numbers>

namespace el = etl_like;

namespace {

el::tensor<double, 2> diffuse(el::tensor<double, 2> u, double rate, int steps) {
  for (int step = 0; step < steps; ++step)
    u += rate * (el::roll<0>(u, 1) + el::roll<0>(u, -1) + el::roll<1>(u, 1) + el::roll<1>(u, -1) - 4 * u);
  return u;
}

// Starts from random points, and goes on until no centre moves. One that has no points stays where it is.
el::tensor<float, 2> k_means(const el::tensor<float, 2>& points, el::index_t k) {
  el::tensor<float, 2> centres = points[el::permutation(el::seed{7}, points.extent(0))(el::range{0, k})], before;
  do {
    const auto labels = el::eval(el::argmin<1>(el::sum<2>(el::square(el::expand_dims<1>(points) - centres))));
    const auto counts = el::expand_dims<1>(el::bincount(labels, k));
    el::tensor<float, 2> totals(centres.shape());
    el::scatter_add(totals, labels, points);
    before = std::exchange(centres, el::where(counts > 0, totals / counts, centres));
  } while (el::any(centres != before));
  return centres;
}

// The mean of the values in each ring about the origin.
el::tensor<double, 1> ring_means(const auto& x, const auto& y, const auto& values, el::index_t rings, double reach) {
  const auto radius = el::hypot(x, y);
  return el::histogram(radius, rings, 0, reach, values) / el::histogram(radius, rings, 0, reach);
}

}  // namespace

int main() {
  // A wave keeps its form, and each step shrinks it by a known factor.
  const double turn = 2 * std::numbers::pi / 64;
  const auto [x, y] = el::meshgrid(el::arange<double>(-32, 32), el::arange<double>(-32, 32));
  const el::tensor<double, 2> wave = el::cos(turn * x) * el::cos(turn * y), cooled = diffuse(wave, 0.2, 100);
  const double left = std::pow(1 - 0.8 * (1 - std::cos(turn)), 100);
  std::cout << "height of the wave after 100 steps: " << el::max(cooled).item() << ", in theory " << left << '\n';

  const el::tensor<float, 2> blobs{{-5, -4}, {0, 1}, {6, 5}};
  const auto centres = k_means(el::tile(blobs, 1000, 1) + el::normal<float>(el::seed{1}, 3000, 2), 3);
  const el::tensor<float, 2> in_order = centres[el::argsort(centres(el::range{}, 0))];
  std::cout << "centres:\n" << in_order << '\n';

  // The mean of r squared over a ring from a to b is the mean of a squared and b squared.
  const auto profile = ring_means(x, y, x * x + y * y, 3, 30);
  std::cout << "mean squared radius in rings 10 wide: " << profile << '\n';

  return el::allclose(cooled, left * wave) && el::all(el::abs(in_order - blobs) < 0.2F) &&
                 el::allclose(profile, el::tensor<double, 1>{50, 250, 650}, 0.05)
             ? 0
             : 1;
}
