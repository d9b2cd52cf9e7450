// Plain reductions and element-wise formulas in Eigen's Tensor.
#include "core/peers/eigen.hpp"

namespace bench::eigen {
namespace {

template <class T>
auto weighted_sum_of(const problem& p) {
  return (input<1, T>(p, 0) * T{scales[0]} + input<1, T>(p, 1) * T{scales[1]}).sum();
}

template <class T>
void weighted_sum(const problem& p) {
  output_map<0, T> total(p.out<T>(0));
  if (p.threads == 1) {
    total = weighted_sum_of<T>(p);
  } else {
    total.device(device(p)) = weighted_sum_of<T>(p);
  }
}

void column_mean(const problem& p) {
  const auto x = input<2>(p, 0);
  output<1>(p, 0).device(device(p)) = x.sum(axis<0>) / static_cast<float>(x.dimension(0));
}

void column_mean_bf16(const problem& p) {
  const auto x = input<2, Eigen::bfloat16>(p, 0);
  output<1>(p, 0).device(device(p)) = x.cast<float>().sum(axis<0>) / static_cast<float>(x.dimension(0));
}

void column_mean_u8(const problem& p) {
  const auto x = input<2, std::uint8_t>(p, 0);
  output<1, double>(p, 0).device(device(p)) =
      x.cast<int>().sum(axis<0>).cast<double>() / static_cast<double>(x.dimension(0));
}

void sliced_row_mean(const problem& p) {
  using pair = Eigen::array<Eigen::Index, 2>;
  const auto [rows, columns] = p.dims<2>();
  const index width = columns - 2 * slice_margin;
  // Every second row is the left half of a matrix twice as wide, which spares the scalar stride() evaluator.
  const input_map<2> x(p.in(0), rows / 2, 2 * columns);
  output<1>(p, 0).device(device(p)) =
      x.slice(pair{0, slice_margin}, pair{rows / 2, width}).sum(axis<1>) / static_cast<float>(width);
}

void add_transposed(const problem& p) {
  output<2>(p, 0).device(device(p)) = input<2>(p, 0) + input<2>(p, 1).shuffle(Eigen::array<int, 2>{1, 0});
}

void sum_of_four(const problem& p) {
  output<1>(p, 0).device(device(p)) =
      input<1>(p, 0) * scales[0] + input<1>(p, 1) * scales[1] + input<1>(p, 2) * scales[2] + input<1>(p, 3) * scales[3];
}

// A centre at a time: one broadcast over points, centres and coordinates together takes Eigen's general, slow path.
void nearest_centre(const problem& p) {
  const auto pool = device(p);
  const auto [points, width] = p.dims<2>();
  const index centres = p.inputs[1].shape[0];
  tensor<2> distances(centres, points);
  for (index k = 0; k < centres; ++k) {
    const Eigen::TensorMap<const tensor<1>> centre(p.in(1) + k * width, width);
    Eigen::TensorMap<tensor<1>> row(distances.data() + k * points, points);
    row.device(pool) = (input<2>(p, 0) - per_column(centre, points)).square().sum(axis<1>);
  }
  output<1, index>(p, 0).device(pool) = distances.argmin(0).cast<index>();
}

void adam(const problem& p) {
  const auto pool = device(p);
  const auto g = input<1>(p, 0);
  auto w = output<1>(p, 0), m = output<1>(p, 1), v = output<1>(p, 2);
  m.device(pool) = m * adam_beta1 + g * (1 - adam_beta1);
  v.device(pool) = v * adam_beta2 + g.square() * (1 - adam_beta2);
  w.device(pool) = w - m * adam_rate / (v.sqrt() + adam_epsilon);
}

#ifdef EIGEN_PATCH_VERSION  // Eigen 5 moved to semantic versions.
const std::string version = version_text(EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION, EIGEN_PATCH_VERSION);
#else
const std::string version = version_text(EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION);
#endif

const registration registered("Eigen",
                              {{"weighted_sum", weighted_sum<float>},
                               {"weighted_sum_f64", weighted_sum<double>},
                               {"column_mean", column_mean},
                               {"column_mean_bf16", column_mean_bf16},
                               {"column_mean_u8", column_mean_u8},
                               {"sliced_row_mean", sliced_row_mean},
                               {"add_transposed", add_transposed},
                               {"sum_of_four", sum_of_four},
                               {"nearest_centre", nearest_centre},
                               {"adam", adam}},
                              version);

}  // namespace
}  // namespace bench::eigen
