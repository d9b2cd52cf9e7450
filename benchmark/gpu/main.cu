// Times formulas on the GPU beside the vendor's libraries and the measured copy bandwidth, and prints a table.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <etl_like/gpu.hpp>
#include <functional>
#include <string>

#include "peers.hpp"

namespace bench {

namespace el = etl_like;
using el::gpu::tensor;

// Work is queued many calls deep, so this is the GPU's time and not a launch's latency.
double best_seconds(const std::function<void()>& work) {
  constexpr int rounds = 5, calls = 20;
  double best = 1e30;
  for (int round = 0; round <= rounds; ++round) {
    el::gpu::synchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) work();
    el::gpu::synchronize();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (round > 0) best = std::min(best, taken.count() / calls);
  }
  return best;
}

class table {
 public:
  explicit table(double copy_bandwidth) : copy_bandwidth_(copy_bandwidth) {
    std::printf("Copy bandwidth, counting reads and writes: %.0f GB/s\n\n", copy_bandwidth / 1e9);
    std::puts("| Formula | us | GB/s | Of copy | Target | Peer | Peer's us |\n|---|--:|--:|--:|--:|---|--:|");
  }

  // `floats` is the least that any implementation must read and write. `target` is a percentage, or 0 for none.
  void row(const std::string& name, el::index_t floats, int target, const std::function<void()>& work,
           const peer& other = {}) const {
    const double seconds = best_seconds(work);
    const double bandwidth = static_cast<double>(floats) * sizeof(float) / seconds;
    const double percent = 100 * bandwidth / copy_bandwidth_;
    const std::string verdict =
        target == 0 ? "" : std::to_string(target) + (percent >= target ? "%, met" : "%, MISSED");
    std::printf("| %s | %.1f | %.0f | %.0f%% | %s | %s | ", name.c_str(), seconds * 1e6, bandwidth / 1e9, percent,
                verdict.c_str(), other.name);
    if (other.run) std::printf("%.1f", best_seconds(other.run) * 1e6);
    std::puts(" |");
  }

  // The same, for work that leaves `count` floats in `ours` while the peer leaves them in `theirs`.
  void compared_row(const std::string& name, el::index_t floats, int target, const std::function<void()>& work,
                    const peer& other, const float* ours, const float* theirs, el::index_t count) const {
    row(name, floats, target, work, other);
    if (!other.run) return;
    const auto expected = el::gpu::borrow(theirs, count);
    const float worst = el::max(el::abs(el::gpu::borrow(ours, count) / expected - 1));
    if (!(worst < 1e-3F)) throw std::runtime_error(name + " disagrees with " + other.name);
  }

 private:
  double copy_bandwidth_;
};

void run() {
  // Each array is 512 MiB, several times any GPU's cache. Smaller shapes take its first elements.
  constexpr int n = 1 << 27;
  const tensor<float, 1> a = el::uniform<float>(el::seed{1}, n), b = el::uniform<float>(el::seed{2}, n);
  tensor<float, 1> ours(n), theirs(n);
  const auto in = [&](auto... extents) { return el::gpu::borrow(a.data(), extents...); };
  const auto out = [&](auto... extents) { return el::gpu::borrow(ours.data(), extents...); };

  const double copy = best_seconds([&] { el::gpu::device::copy(ours.data(), a.data(), n * sizeof(float)); });
  const table results(2. * n * sizeof(float) / copy);

  results.row("y = a*s0 + b*s1, 2^27", 3LL * n, 0, [&] { ours = a * 0.5F + b * 2.F; });
  results.compared_row(
      "sum, 2^27", n, 90, [&] { out() = el::sum(a); }, peer_sum(a.data(), n, theirs.data()), ours.data(), theirs.data(),
      1);
  results.compared_row(
      "dot, 2^27", 2LL * n, 90, [&] { out() = el::sum(a * b); }, peer_dot(a.data(), b.data(), n, theirs.data()),
      ours.data(), theirs.data(), 1);
  results.row("sum(a*s0 + b*s1), 2^27", 2LL * n, 90, [&] { out() = el::sum(a * 0.5F + b * 2.F); });

  for (const int columns : {4096, 64, 3}) {
    const int rows = n / columns;
    results.compared_row(
        "bias_batch_mean, " + std::to_string(rows) + " x " + std::to_string(columns), n, 90,
        [&] { out(columns) = el::mean<0>(in(rows, columns)); },
        peer_column_mean(a.data(), rows, columns, theirs.data()), ours.data(), theirs.data(), columns);
  }
  for (const int side : {56, 7}) {
    const int images = n / (256 * side * side);
    const std::string shape =
        std::to_string(images) + " x 256 x " + std::to_string(side) + " x " + std::to_string(side);
    const auto x = in(images, 256, side, side);
    results.row("bias_batch_mean, " + shape, x.size(), 90, [&] { out(256) = el::mean<0, 2, 3>(x); });
  }

  for (const int columns : {16, 128, 1024, 4096, 16384}) {
    const int rows = n / columns;
    const std::string shape = std::to_string(rows) + " x " + std::to_string(columns);
    const auto x = in(rows, columns);
    const auto e = el::exp(x - el::max<1>(x, el::keepdims));
    results.compared_row(
        "softmax, " + shape, 2LL * n, 85, [&] { out(rows, columns) = e / el::sum<1>(e, el::keepdims); },
        peer_softmax(a.data(), rows, columns, theirs.data()), ours.data(), theirs.data(), n);

    const auto gamma = el::gpu::borrow(b.data(), columns), beta = el::gpu::borrow(b.data() + columns, columns);
    const auto centred = x - el::mean<1>(x, el::keepdims);
    results.row("layer norm, " + shape, 2LL * n, 85, [&] {
      out(rows, columns) = centred * el::rsqrt(el::mean<1>(el::square(centred), el::keepdims) + 1e-5F) * gamma + beta;
    });
  }
}

}  // namespace bench

int main() {
  if (etl_like::gpu::device_count() == 0) {
    std::puts("There is no GPU, so nothing was timed.");
    return 77;
  }
  try {
    bench::run();
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
  }
}
