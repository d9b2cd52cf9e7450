// Operands and answers of the plain reductions and element-wise formulas. Each comment reads: inputs -> outputs.
#include "core/dataset.hpp"

namespace bench {
namespace {

constexpr double mean_magnitude = 0.5;  // Of the default inputs, roughly.

// a, b -> sum(a * scales[0] + b * scales[1])
template <class T>
void weighted_sum(dataset& data, const extents& shape) {
  const T *a = data.input<T>(shape), *b = data.input<T>(shape);
  *data.output<T>({}, 0.2 * static_cast<double>(shape[0])) =
      exact_sum(0, shape[0], [=](index i) { return double{a[i]} * scales[0] + double{b[i]} * scales[1]; });
}

// x -> sum(|x|)
void asum(dataset& data, const extents& shape) {
  const float* x = data.input(shape);
  *data.output({}, 0) = exact_sum(0, shape[0], [=](index i) { return std::abs(x[i]); });
}

// x[N, C] -> mean[C]
template <class T, class Result>
void column_mean(dataset& data, const extents& shape) {
  const index rows = shape[0], columns = shape[1];
  const T* x = std::is_integral_v<T> ? data.input<T>(shape, 0, 256) : data.input<T>(shape);
  double* mean = data.output<Result>({columns}, mean_magnitude);
  std::fill_n(mean, columns, 0);
  for (index i = 0; i < rows; ++i) {
    for (index j = 0; j < columns; ++j) mean[j] += x[i * columns + j];
  }
  for (index j = 0; j < columns; ++j) mean[j] /= static_cast<double>(rows);
}

// x[N, C] -> the row means of x[::2, slice_margin:-slice_margin]
void sliced_row_mean(dataset& data, const extents& shape) {
  const index rows = shape[0] / 2, columns = shape[1], width = columns - 2 * slice_margin;
  const float* x = data.input(shape);
  double* mean = data.output({rows}, mean_magnitude);
  for_each_index(rows, [=](index i) {
    const float* part = x + 2 * i * columns + slice_margin;
    mean[i] = exact_sum(0, width, [=](index j) { return part[j]; }) / static_cast<double>(width);
  });
  data.bytes = rows * (width + 1) * index{sizeof(float)};
}

// a[N, M], b[M, N] -> a + transpose(b)
void add_transposed(dataset& data, const extents& shape) {
  const index rows = shape[0], columns = shape[1];
  const float *a = data.input(shape), *b = data.input({columns, rows});
  double* y = data.output(shape, 0);
  for_each_index(rows, [=](index i) {
    for (index j = 0; j < columns; ++j) y[i * columns + j] = double{a[i * columns + j]} + b[j * rows + i];
  });
}

// Four sources -> their sum with `scales`, in the same type; integers round to even and saturate.
template <class T>
void scaled_sum(dataset& data, const extents& shape) {
  std::array<const T*, scales.size()> sources{};
  for (auto& source : sources) source = std::is_integral_v<T> ? data.input<T>(shape, -64, 64) : data.input<T>(shape);
  double* y = data.output<T>(shape, std::is_integral_v<T> ? 0 : 1);
  for_each_index(shape[0], [=](index i) {
    double total = 0;
    for (std::size_t k = 0; k < sources.size(); ++k) total += double{scales[k]} * sources[k][i];
    y[i] = std::is_integral_v<T> ? std::clamp(std::nearbyint(total), -128.0, 127.0) : total;
  });
}

// The shape is N, K, D. points[N, D], centres[K, D] -> int64 index[N] of the least squared distance
void nearest_centre(dataset& data, const extents& shape) {
  const index count = shape[0], centre_count = shape[1], width = shape[2];
  // On this grid the distances are exact in float, so the answer does not depend on the order of addition.
  const auto on_grid = [&](index rows) {
    float* values = data.input({rows, width}, 0, 1);
    for_each_index(rows * width, [=](index i) { values[i] = std::floor(values[i] * 512) / 512; });
    return values;
  };
  const float *points = on_grid(count), *centres = on_grid(centre_count);
  double* nearest = data.output<index>({count}, 0);
  for_each_index(count, [=](index i) {
    double least = HUGE_VAL;
    for (index k = 0; k < centre_count; ++k) {
      const double distance = exact_sum(0, width, [=](index j) {
        const double difference = double{points[i * width + j]} - centres[k * width + j];
        return difference * difference;
      });
      if (distance < least) nearest[i] = static_cast<double>(k);
      least = std::min(least, distance);
    }
  });
}

// gradient -> weights, first moment and second moment, all in place. Bias correction is folded into the rate.
void adam(dataset& data, const extents& shape) {
  const float* g = data.input(shape);
  double* w = data.output(shape, 1);
  const float* old_w = data.starting_from(-1, 1);
  double* m = data.output(shape, 1);
  const float* old_m = data.starting_from(-1, 1);
  double* v = data.output(shape, 0);
  const float* old_v = data.starting_from(0.01, 1);
  for_each_index(shape[0], [=](index i) {
    m[i] = double{adam_beta1} * old_m[i] + (1 - double{adam_beta1}) * g[i];
    v[i] = double{adam_beta2} * old_v[i] + (1 - double{adam_beta2}) * g[i] * g[i];
    w[i] = old_w[i] - adam_rate * m[i] / (std::sqrt(v[i]) + adam_epsilon);
  });
}

const definitions defined_here{{"weighted_sum", weighted_sum<float>},
                               {"weighted_sum_f64", weighted_sum<double>},
                               {"asum", asum},
                               {"column_mean", column_mean<float, float>},
                               {"column_mean_bf16", column_mean<bf16, float>},
                               {"column_mean_u8", column_mean<std::uint8_t, double>},
                               {"sliced_row_mean", sliced_row_mean},
                               {"add_transposed", add_transposed},
                               {"sum_of_four", scaled_sum<float>},
                               {"scaled_sum_f32", scaled_sum<float>},
                               {"scaled_sum_bf16", scaled_sum<bf16>},
                               {"scaled_sum_s8", scaled_sum<std::int8_t>},
                               {"nearest_centre", nearest_centre},
                               {"adam", adam}};

}  // namespace
}  // namespace bench
