// doctest's entry point for the GPU tests, which report a skip where there is no GPU.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>

#include "etl_like/gpu/runtime.hpp"

int main(int argc, char** argv) {
  if (etl_like::gpu::device_count() == 0) {
    std::puts("Skipped: there is no GPU, so no test was run.");
    return 77;
  }
  return doctest::Context(argc, argv).run();
}
