// doctest's entry point for the GPU tests, which report a skip where there is no GPU.
#include "etl_like/gpu/runtime.hpp"
#include "support/run.hpp"

int main(int argc, char** argv) {
  if (etl_like::gpu::device_count() > 0) return suite::run(argc, argv);
  try {
    etl_like::gpu::synchronize();
  } catch (const etl_like::gpu::error& problem) {
    std::puts(problem.what());
  }
  suite::skip("no GPU can be used, so no test was run.");
  return suite::skipped_status;
}
