// Checks each workload against the host's answer, times it on the GPU, and prints a table a row at a time.
#include "timing.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

namespace el = etl_like;

constexpr const char* usage = R"(Usage: gpu_workloads FIRST_ROW [--pytorch FILE]
  FIRST_ROW  counts from 0
  --pytorch  shows the times in FILE too, which workloads.py prints
It exits with 1 for a wrong result, and with 77 if there is no GPU. After a row that throws it exits with 3, since a
kernel's fault would fail all the later ones.
)";

el::tensor<float, 1> result_of_run(const prepared_work& work, int run) {
  for (; run > 0; --run) work.run();
  return work.result();
}

// Returns whether the result is right.
bool time_workload(const workload& own, const workload& on_host, double pytorch) {
  const prepared_work prepared = own.prepare();
  const auto got = result_of_run(prepared, own.checked_run), wanted = result_of_run(on_host.prepare(), own.checked_run);
  const bool is_right = el::max(el::abs(got - wanted)).item() <= own.tolerance * el::max(el::abs(wanted)).item();
  const double seconds = time_all({prepared.run})[0].seconds;
  std::printf("| %s | %s | %s | %s |\n", own.name.c_str(), microseconds(seconds).c_str(), microseconds(pytorch).c_str(),
              is_right ? rank(seconds, pytorch).c_str() : "WRONG RESULT");
  return is_right;
}

int time_workloads(std::size_t first, const std::map<std::string, double>& pytorch) {
  el::gpu::synchronize();
  if (first == 0) std::puts("| Workload | us | PyTorch's us | Verdict |\n|---|--:|--:|---|");
  const auto all = workloads<el::gpu::device>(), on_host = workloads<el::host>();
  int status = 0;
  for (std::size_t i = first; i < all.size(); ++i) {
    const auto found = pytorch.find(all[i].name);
    try {
      if (!time_workload(all[i], on_host[i], found == pytorch.end() ? INFINITY : found->second)) status = 1;
    } catch (const std::exception& problem) {
      std::printf("| %s | | | FAILED: %s |\n", all[i].name.c_str(), problem.what());
      return 3;
    }
    std::fflush(stdout);
  }
  return status;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  if (argc != 2 && (argc != 4 || argv[2] != std::string("--pytorch"))) {
    std::fputs(bench::usage, stderr);
    return 2;
  }
  try {
    return bench::time_workloads(std::stoul(argv[1]),
                                 argc == 4 ? bench::read_times(argv[3]) : std::map<std::string, double>());
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return etl_like::gpu::device_count() == 0 ? 77 : 1;
  }
}
