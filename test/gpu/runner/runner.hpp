// The controls of the runner: a stand-in GPU that executes the real kernels and launch code on the CPU.
//
// Each GPU thread is a fiber. A warp runs as far as it can before the next one starts, so a missing barrier reads
// poisoned or stale shared memory in one of the two orders. Streams hold their work back until something waits for it,
// so a missing wait reads poisoned device memory. It shows nothing about speed or the hardware's memory ordering.
#pragma once

#include <cstddef>
#include <cstdint>

namespace runner {

struct settings {
  int lanes = 32;           // ETL_LIKE_RUNNER_LANES: 32 or 64
  bool reversed = false;    // ETL_LIKE_RUNNER_ORDER: "forward" or "reverse", for blocks, warps and lanes alike
  bool matrix_unit = true;  // mma at 32 lanes, MFMA at 64
  int processors = 2;       // Few, so that small inputs reach the loops that large ones do on hardware.
  bool pools = true;        // ETL_LIKE_RUNNER_POOLS: "on" or "off". The library asks each device once.
  int devices = 2;          // or fewer
  std::size_t memory_bytes = std::size_t{1} << 33;
  bool executes = true;      // If not, work is only counted, and the host reads zeros.
  int skipped_barrier = -1;  // Each thread passes straight through its barrier of this number, counted from 0.
};

// Read when work executes.
settings& current();

// Waits for all work on entry and on exit, and then puts the settings back. It also clears a kernel's fault, which as
// on hardware otherwise fails every later call on that device.
class scoped_settings {
 public:
  scoped_settings();
  ~scoped_settings();
  scoped_settings(const scoped_settings&) = delete;
  scoped_settings& operator=(const scoped_settings&) = delete;
  settings* operator->() const { return &current(); }

 private:
  settings saved_;
};

struct counters {
  std::int64_t launches = 0;
  std::int64_t library_calls = 0;
  std::int64_t fills_and_copies = 0;  // within the device
  std::int64_t allocations = 0;
  std::int64_t allocated_bytes = 0;
  std::int64_t waits = 0;  // of the host, for a stream or for a plain free
  std::int64_t wide_accesses = 0;
  std::int64_t matrix_instructions = 0;
  std::int64_t blocks = 0;

  std::int64_t queued() const { return launches + library_calls + fills_and_copies; }
};

// Totals since they were last reset by assigning `{}`.
counters& counted();

}  // namespace runner
