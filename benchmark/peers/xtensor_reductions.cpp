// Plain reductions and element-wise formulas in xtensor.
#include "peers/xtensor.hpp"

namespace bench::xtensor {
namespace {

// Lazy, since an immediate reducer would first store the whole operand.
template <class T>
void weighted_sum(const problem& p) {
  *p.out<T>(0) = xt::sum<T>(input<1, T>(p, 0) * T{scales[0]} + input<1, T>(p, 1) * T{scales[1]})();
}

void column_mean(const problem& p) {
  auto mean = output<1>(p, 0);
  xt::noalias(mean) = xt::sum<float>(input<2>(p, 0), {0}, immediate) / static_cast<float>(p.dims<2>()[0]);
}

void column_mean_u8(const problem& p) {
  auto mean = output<1, double>(p, 0);
  xt::noalias(mean) = xt::sum<int>(input<2, std::uint8_t>(p, 0), {0}, immediate) / static_cast<double>(p.dims<2>()[0]);
}

void sliced_row_mean(const problem& p) {
  const auto [rows, columns] = p.dims<2>();
  const auto x = input<2>(p, 0);
  auto mean = output<1>(p, 0);
  const auto part = xt::view(x, xt::range(0, rows, 2), xt::range(slice_margin, columns - slice_margin));
  xt::noalias(mean) = xt::sum<float>(part, {1}) / static_cast<float>(columns - 2 * slice_margin);
}

void add_transposed(const problem& p) {
  auto y = output<2>(p, 0);
  xt::noalias(y) = input<2>(p, 0) + xt::transpose(input<2>(p, 1));
}

void sum_of_four(const problem& p) {
  auto y = output<1>(p, 0);
  xt::noalias(y) =
      input<1>(p, 0) * scales[0] + input<1>(p, 1) * scales[1] + input<1>(p, 2) * scales[2] + input<1>(p, 3) * scales[3];
}

// A centre at a time, so that the squares are assigned with SIMD and summed by the immediate reducer.
void nearest_centre(const problem& p) {
  const auto [points, width] = p.dims<2>();
  const index centres = p.inputs[1].shape[0];
  const auto x = input<2>(p, 0);
  auto squares = xt::xtensor<float, 2>::from_shape(x.shape());
  auto distances = xt::xtensor<float, 2>::from_shape({x.shape(0), static_cast<std::size_t>(centres)});
  for (index k = 0; k < centres; ++k) {
    xt::noalias(squares) = xt::square(x - matrix(p.in(1) + k * width, 1, width));
    xt::noalias(xt::view(distances, xt::all(), k)) = xt::sum<float>(squares, {1}, immediate);
  }
  auto nearest = output<1, index>(p, 0);
  xt::noalias(nearest) = xt::cast<index>(xt::argmin(distances, 1));
}

void adam(const problem& p) {
  const auto g = input<1>(p, 0);
  auto w = output<1>(p, 0), m = output<1>(p, 1), v = output<1>(p, 2);
  xt::noalias(m) = m * adam_beta1 + g * (1 - adam_beta1);
  xt::noalias(v) = v * adam_beta2 + g * g * (1 - adam_beta2);
  xt::noalias(w) = w - m * adam_rate / (xt::sqrt(v) + adam_epsilon);
}

const registration registered("xtensor",
                              {{"weighted_sum", weighted_sum<float>},
                               {"weighted_sum_f64", weighted_sum<double>},
                               {"column_mean", column_mean},
                               {"column_mean_u8", column_mean_u8},
                               {"sliced_row_mean", sliced_row_mean},
                               {"add_transposed", add_transposed},
                               {"sum_of_four", sum_of_four},
                               {"nearest_centre", nearest_centre},
                               {"adam", adam}},
                              version_text(XTENSOR_VERSION_MAJOR, XTENSOR_VERSION_MINOR, XTENSOR_VERSION_PATCH));

}  // namespace
}  // namespace bench::xtensor
