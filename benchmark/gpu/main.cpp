// Times formulas on the GPU beside their peers and the measured copy bandwidth, and prints a table a row at a time.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <etl_like/gpu.hpp>

#include "peers.hpp"
#include "timing.hpp"

namespace bench {
namespace {

namespace el = etl_like;

constexpr const char* usage = R"(Usage: gpu_benchmark [--pytorch FILE | --list | --probe]
  --pytorch  shows the times in FILE too, which pytorch.py makes from the list
  --list     prints each row's name, formula and shape
  --probe    only checks that the GPU runs a kernel
It exits with 1 for an error or a wrong result, and with 77 if there is no GPU.
)";

std::string verdict(const row& r, double percent, double seconds, double fastest_peer) {
  const std::string own = rank(seconds, fastest_peer);
  return percent >= r.target() ? own : own + ", UNDER " + std::to_string(r.target()) + "% of copy";
}

class benchmark {
 public:
  // Returns whether the results are right.
  bool time(const row& r, double pytorch) {
    const arrays device{a_.data(), b_.data(), out_.data()};
    const peer other = vendor_peer(r, device);
    const auto copied = static_cast<std::size_t>(r.elements()) * sizeof(float);
    std::vector<work> contenders{[&] { el::gpu::device::copy(device.out, device.a, copied); }, [&] { run(r, device); }};
    const bool is_right = gives_answer(r, contenders[1]), peer_is_right = !other.run || gives_answer(r, other.run);
    if (other.run && peer_is_right) contenders.push_back(other.run);

    std::vector<double> seconds;
    for (const figures& own : time_all(contenders)) seconds.push_back(own.seconds);
    const double bandwidth = r.bytes() / seconds[1], copy = 2 * static_cast<double>(copied) / seconds[0];
    const double vendor = other.run && peer_is_right ? seconds[2] : INFINITY;
    const std::string said =
        is_right ? verdict(r, 100 * bandwidth / copy, seconds[1], std::min(vendor, pytorch)) : "WRONG RESULT";
    std::printf("| %s | %s | %.0f | %.0f | %.0f%% | %s %s | %s | %s |\n", r.name().c_str(),
                microseconds(seconds[1]).c_str(), bandwidth / 1e9, copy / 1e9, 100 * bandwidth / copy, other.name,
                peer_is_right ? microseconds(vendor).c_str() : "disagrees", microseconds(pytorch).c_str(),
                said.c_str());
    std::fflush(stdout);
    return is_right;
  }

 private:
  bool gives_answer(const row& r, const work& compute) {
    el::gpu::device::clear(out_.data(), static_cast<std::size_t>(r.results()) * sizeof(float));
    compute();
    const std::int64_t last = r.results() - 1;
    return std::ranges::all_of(std::array{std::int64_t{0}, last / 2, last}, [&](std::int64_t index) {
      float got = 0;
      el::gpu::device::download(&got, out_.data() + index, sizeof got);
      const double wanted = r.expected({host_a_.data(), host_b_.data(), nullptr}, index);
      return std::abs(got - wanted) <= 1e-4 * (std::abs(wanted) + (r.kind == formula::layer_norm ? 1 : 0));
    });
  }

  el::tensor<float, 1> host_a_ = el::uniform<float>(el::seed{1}, largest),
                       host_b_ = el::uniform<float>(el::seed{2}, largest);
  el::gpu::tensor<float, 1> a_ = el::gpu::to_device(host_a_), b_ = el::gpu::to_device(host_b_), out_{a_};
};

int time_rows(const std::map<std::string, double>& pytorch) {
  benchmark all;
  std::puts("| Formula | us | GB/s | Copy's GB/s | Of copy | Vendor's us | PyTorch's us | Verdict |");
  std::puts("|---|--:|--:|--:|--:|--:|--:|---|");
  int status = 0;
  for (const row& r : all_rows()) {
    const auto found = pytorch.find(r.name());
    if (!all.time(r, found == pytorch.end() ? INFINITY : found->second)) status = 1;
  }
  return status;
}

// A driver may start and yet run none of this program's kernels, as when they are for another chip.
void probe() {
  const row r{formula::scaled_add, 1, 1024};
  el::gpu::tensor<float, 1> a(r.elements()), b(r.elements()), out(r.elements());
  run(r, {a.data(), b.data(), out.data()});
  el::gpu::synchronize();
}

int run_program(int argc, char** argv) {
  const std::string option = argc > 1 ? argv[1] : "";
  if (argc == 2 && option == "--list") {
    for (const row& r : all_rows()) {
      std::printf("%s\t%s\t%s\t%s\t%s\n", r.name().c_str(), r.kind_name(), std::to_string(r.rows).c_str(),
                  std::to_string(r.columns).c_str(), std::to_string(r.inner).c_str());
    }
    return 0;
  }
  if (argc != (option == "--pytorch" ? 3 : option == "--probe" ? 2 : 1)) {
    std::fputs(usage, stderr);
    return 2;
  }
  probe();
  if (option == "--probe") return 0;
  return time_rows(argc == 3 ? read_times(argv[2]) : std::map<std::string, double>());
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    return bench::run_program(argc, argv);
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return etl_like::gpu::device_count() == 0 ? 77 : 1;
  }
}
