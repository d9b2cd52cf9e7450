// The cache of freed host memory.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "support/checks.hpp"
#include "support/skip.hpp"

using namespace suite;

namespace {

#if defined(__SANITIZE_ADDRESS__)
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif

long page_faults() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt;
}

long resident_mebibytes() {
  long size = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE) >> 20;
}

}  // namespace

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>

TEST_CASE("AddressSanitizer sees a freed tensor") {
  const float* freed = tensor<float, 1>(1 << 20).data();
  CHECK(__asan_address_is_poisoned(freed) == 1);
}
#endif

TEST_CASE("a warm loop's temporaries cost no page faults" * doctest::test_suite("cache")) {
  if (is_sanitized) return skip("AddressSanitizer turns the cache off");
  const auto faults_in_a_turn = [] {
    const long before = page_faults();
    const tensor<float, 1> large(10'000'000), middling(300'000), small(40'000);
    return page_faults() - before;
  };
  el::release_cached_memory();
  CHECK(faults_in_a_turn() > 10);
  CHECK(faults_in_a_turn() + faults_in_a_turn() < 3);
}

TEST_CASE("the cache is bounded, and can be emptied" * doctest::test_suite("cache")) {
  if (is_sanitized) return skip("AddressSanitizer turns the cache off");
  el::release_cached_memory();
  const long before = resident_mebibytes();
  for (const index_t mebibytes : {100, 120, 140, 160, 180, 200})
    CHECK(tensor<std::uint8_t, 1>(mebibytes << 20)(5) == 0);
  CHECK(resident_mebibytes() - before > 150);
  CHECK(resident_mebibytes() - before <= 520);
  el::release_cached_memory();
  CHECK(resident_mebibytes() - before < 10);
}

TEST_CASE("a child can allocate, though other threads were allocating when it was forked" *
          doctest::test_suite("cache")) {
  if (is_sanitized) return skip("AddressSanitizer turns the cache off");
  std::atomic<bool> is_done{false};
  std::atomic<int> mixed_up{0};
  const auto churn = [&](float mark) {
    while (!is_done) {
      tensor<float, 1> block(el::uninitialized, {20'000});
      *static_cast<volatile float*>(block.data()) = mark;
      const tensor<float, 1> other(el::uninitialized, {20'000});
      mixed_up += *static_cast<volatile float*>(block.data()) != mark;
    }
  };
  std::thread first(churn, 1), second(churn, 2);
  int failures = 0;
  for (int turn = 0; turn < 100 && failures == 0; ++turn) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      _exit(static_cast<int>(tensor<float, 1>(20'000)(7)));
    }
    int status = -1;
    waitpid(child, &status, 0);
    failures += status != 0;
  }
  is_done = true;
  first.join();
  second.join();
  CHECK(failures == 0);
  CHECK(mixed_up == 0);
}
