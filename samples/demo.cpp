// Statistics of an image set by fused formulas, each beside a naive loop. Reads Fashion-MNIST, or the .npy file given.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <etl_like/io.hpp>
#include <string_view>
#include <vector>

#include "support/idx.hpp"

namespace el = etl_like;

namespace {

using matrix = el::tensor<float, 2>;

// Any rank, as one row for each index of the first axis.
template <int Rank = 0>
matrix load_rows(const std::filesystem::path& path, std::size_t rank) {
  if constexpr (Rank < el::max_rank) {
    if (rank != Rank) return load_rows<Rank + 1>(path, rank);
  }
  const auto values = el::load_npy<float, Rank>(path, el::convert);
  if (values.empty()) throw el::io_error(path.string() + ": the array has no elements");
  return el::reshape(values, Rank == 0 ? 1 : values.extent(0), -1);
}

template <class F>
double best_milliseconds(F work) {
  double best = HUGE_VAL;
  for (int round = 0; round < 5; ++round) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

class table {
 public:
  table() {
    std::printf("%-38s %15s %15s %9s %9s %8s\n", "", "fused", "naive loop", "fused ms", "naive ms", "speed-up");
  }

  template <class Fused, class Naive>
  void time(Fused fused, Naive naive) {
    fused_ms_ = best_milliseconds(fused);
    naive_ms_ = best_milliseconds(naive);
  }

  // The first row after `time` shows the times.
  void row(const char* name, double fused, double naive) {
    std::printf("%-38s %15.3f %15.3f", name, fused, naive);
    if (fused_ms_ > 0) std::printf(" %9.2f %9.2f %7.1fx", fused_ms_, naive_ms_, naive_ms_ / fused_ms_);
    std::printf("\n");
    fused_ms_ = 0;
  }

 private:
  double fused_ms_ = 0, naive_ms_ = 0;
};

// The naive loops add in double: in float they would be just as slow, and wrong.
void overall_statistics(const matrix& x, table& out) {
  float mean = 0, deviation = 0;
  double loop_mean = 0, loop_deviation = 0;
  out.time(
      [&] {
        el::tie(mean, deviation) = std::tuple{el::mean(x), el::stddev(x)};
      },
      [&] {
        double sum = 0, squares = 0;
        for (const float v : x) sum += v;
        loop_mean = sum / static_cast<double>(x.size());
        for (const float v : x) squares += (v - loop_mean) * (v - loop_mean);
        loop_deviation = std::sqrt(squares / static_cast<double>(x.size()));
      });
  out.row("mean(x)", mean, loop_mean);
  out.row("stddev(x)", deviation, loop_deviation);
}

struct column_statistics {
  std::vector<double> mean, deviation;

  explicit column_statistics(const matrix& x) : mean(static_cast<std::size_t>(x.extent(1))), deviation(mean) {
    const el::index_t rows = x.extent(0), columns = x.extent(1);
    for (el::index_t i = 0; i < rows; ++i) {
      for (el::index_t j = 0; j < columns; ++j) mean[j] += x(i, j);
    }
    for (double& m : mean) m /= static_cast<double>(rows);
    for (el::index_t i = 0; i < rows; ++i) {
      for (el::index_t j = 0; j < columns; ++j) deviation[j] += (x(i, j) - mean[j]) * (x(i, j) - mean[j]);
    }
    for (double& d : deviation) d = std::sqrt(d / static_cast<double>(rows));
  }
};

void pixel_statistics(const matrix& x, table& out) {
  el::tensor<float, 1> mean, deviation;
  column_statistics loop(x);
  out.time(
      [&] {
        el::tie(mean, deviation) = std::tuple{el::bias_batch_mean(x), el::stddev<0>(x)};
      },
      [&] { loop = column_statistics(x); });
  out.row("bias_batch_mean(x), largest", el::max(mean), std::ranges::max(loop.mean));
  out.row("stddev<0>(x), largest", el::max(deviation), std::ranges::max(loop.deviation));
}

void scaled_sum(const matrix& x, table& out) {
  const el::index_t half = x.extent(0) / 2;
  const auto a = el::slice<0>(x, 0, half), b = el::slice<0>(x, half, 2 * half);
  float total = 0;
  double loop_total = 0;
  out.time([&] { total = el::sum(a * 0.25F + b * 0.75F); },
           [&] {
             double sum = 0;
             for (el::index_t i = 0, n = a.size(); i < n; ++i) sum += a.data()[i] * 0.25F + b.data()[i] * 0.75F;
             loop_total = sum;
           });
  out.row("sum(a*0.25 + b*0.75), the two halves", total, loop_total);
}

void standardise(const matrix& x, table& out) {
  constexpr float epsilon = 1e-5F;  // a pixel may be the same in every image
  matrix z(x.shape()), loop_z(x.shape());
  out.time([&] { z = (x - el::mean<0>(x)) / (el::stddev<0>(x) + epsilon); },
           [&] {
             const column_statistics columns(x);
             const std::vector<float> mean(columns.mean.begin(), columns.mean.end());
             const std::vector<float> deviation(columns.deviation.begin(), columns.deviation.end());
             for (el::index_t i = 0, rows = x.extent(0), width = x.extent(1); i < rows; ++i) {
               for (el::index_t j = 0; j < width; ++j) loop_z(i, j) = (x(i, j) - mean[j]) / (deviation[j] + epsilon);
             }
           });
  out.row("(x - mean<0>) / stddev<0>, largest", el::max(z), *std::max_element(loop_z.begin(), loop_z.end()));
  std::printf("\nThe two standardised sets differ by at most %.1e.\n", el::max(el::abs(z - loop_z)).item());
}

}  // namespace

int main(int argc, char** argv) try {
  const bool wants_help = argc == 2 && (std::string_view(argv[1]) == "--help" || std::string_view(argv[1]) == "-h");
  if (wants_help || argc > 2) {
    std::fputs("usage: demo [FILE.npy]\nStatistics of Fashion-MNIST's training images, or of the rows of FILE.npy.\n",
               wants_help ? stdout : stderr);
    return wants_help ? 0 : 2;
  }
  matrix x;
  if (argc == 2) {
    x = load_rows(argv[1], el::npy_info(argv[1]).shape.size());
  } else {
    const auto images = samples::read_idx<3>(samples::fashion_mnist_folder / "train-images-idx3-ubyte.gz");
    x = el::reshape(images, images.extent(0), -1);
  }
  std::printf("%s: %lld rows of %lld values\n\n", argc == 2 ? argv[1] : "Fashion-MNIST",
              static_cast<long long>(x.extent(0)), static_cast<long long>(x.extent(1)));

  table out;
  overall_statistics(x, out);
  pixel_statistics(x, out);
  scaled_sum(x, out);
  standardise(x, out);
} catch (const std::exception& error) {
  std::fprintf(stderr, "demo: %s\n", error.what());
  return 1;
}
