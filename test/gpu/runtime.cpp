// Memory, errors and the order of work across streams.
#include "etl_like/gpu/runtime.hpp"

#include <doctest/doctest.h>

#include <string>
#include <thread>

#include "etl_like/gpu/space.hpp"
#include "gpu/support/per_thread.hpp"

#if defined(ETL_LIKE_TEST_RUNNER)
#include "gpu/runner/api.hpp"
#include "gpu/runner/runner.hpp"
#endif

namespace runtime_test {

namespace device = test::device;
namespace gpu = etl_like::gpu;

struct append_digit {
  static constexpr int max_threads = 1;
  int* number;
  int digit;
  ETL_LIKE_DEVICE void operator()() const { *number = *number * 10 + digit; }
};

struct counter {
  device::scratch memory{sizeof(int)};

  counter() { device::fill_bytes(memory.get(), 0, sizeof(int)); }
  void append(int digit) const { device::launch(append_digit{memory.get<int>(), digit}, 1, 1); }
  int read() const {
    int value = 0;
    device::copy_to_host(&value, memory.get(), sizeof value);
    return value;
  }
};

template <class Function>
std::string error_of(Function function) {
  try {
    function();
  } catch (const gpu::error& problem) {
    return problem.what();
  }
  return "no error";
}

TEST_CASE("work in nested scopes follows and precedes the work around it") {
  const gpu::stream outer, inner;
  const counter number;
  number.append(1);
  {
    const gpu::stream_scope on_outer(outer);
    {
      const gpu::stream_scope idle(inner);
    }
    {
      const gpu::stream_scope on_inner(inner);
      CHECK((gpu::current_stream() == inner));
      number.append(2);
    }
    CHECK((gpu::current_stream() == outer));
    number.append(3);
    const gpu::stream_scope on_inner(inner);
    number.append(4);
  }
  CHECK((gpu::current_stream() == gpu::stream_ref()));
  number.append(5);
  CHECK(number.read() == 12345);
}

TEST_CASE("a scope holds for its own thread alone") {
  const gpu::stream stream;
  const gpu::stream_scope on(stream);
  gpu::stream_ref seen = stream;
  std::thread([&] { seen = gpu::current_stream(); }).join();
  CHECK((seen == gpu::stream_ref()));
}

TEST_CASE("too large a request names the call and its size, and the next one works") {
  const std::string message = error_of([] { device::allocate(std::size_t{1} << 50); });
  CHECK(message.find("Malloc") != std::string::npos);
  CHECK(message.find("1125899906842624 bytes: ") != std::string::npos);
  gpu::release_cached_memory();
  CHECK(counter().read() == 0);
}

TEST_CASE("device pointers are told from host pointers") {
  const device::scratch memory(64);
  const int on_host = 0;
  CHECK(device::is_device_pointer(memory.get<char>() + 63));
  CHECK_FALSE(device::is_device_pointer(&on_host));
  CHECK_FALSE(device::is_device_pointer(nullptr));
}

#if defined(ETL_LIKE_TEST_RUNNER)
TEST_CASE("sibling scopes are not ordered, and no scope makes the host wait") {
  const gpu::stream first, second;
  const counter number;
  runner::counted() = {};
  {
    const gpu::stream_scope on(first);
    number.append(1);
  }
  {
    const gpu::stream_scope on(second);
    number.append(2);
    CHECK(runner::counted().waits == 0);
    CHECK(number.read() == 2);
  }
  CHECK(number.read() == 21);
}

TEST_CASE("without a device the count is 0 and work throws") {
  const runner::scoped_settings settings;
  settings->devices = 0;
  CHECK(gpu::device_count() == 0);
  CHECK(error_of([] { device::allocate(4); }) == "runnerGetDevice: no device (no GPU or no driver was found)");
}

TEST_CASE("the runner catches a divergent shuffle and a barrier that some warps miss") {
  const auto shuffle = [](int thread) { return thread < 5 ? device::shuffle_word(1, 1) : 0U; };
  const auto barrier = [](int thread) {
    if (thread < 64) device::sync_block();
    return 0U;
  };
  const auto fault_of = [](int threads, auto kernel) {
    const runner::scoped_settings recovery;
    return error_of([&] { test::per_thread<unsigned>(threads, kernel); });
  };
  CHECK(fault_of(64, shuffle).find("diverged") != std::string::npos);
  CHECK(fault_of(128, barrier).find("barrier") != std::string::npos);
  CHECK(counter().read() == 0);
}

TEST_CASE("a kernel's fault fails all later work on its device, and none on another") {
  const runner::scoped_settings recovery;
  const auto stop = [](int) { return device::trap(), 0; };
  CHECK(error_of([&] { test::per_thread<int>(1, stop); }).find("trapped") != std::string::npos);
  CHECK(error_of([] { gpu::synchronize(); }).find("trapped") != std::string::npos);
  runner::api::SetDevice(1);
  CHECK(counter().read() == 0);
  runner::api::SetDevice(0);
}

TEST_CASE("each device has its own scopes") {
  const gpu::stream first;
  const counter here;
  {
    const gpu::stream_scope on(first);
    here.append(1);
  }
  runner::api::SetDevice(1);
  {
    const gpu::stream second;
    const counter there;
    there.append(7);
    CHECK(there.read() == 7);
    runner::api::SetDevice(0);
    CHECK(here.read() == 1);
    {
      const gpu::stream_scope outer(first);
      here.append(2);
      runner::api::SetDevice(1);
      CHECK((gpu::current_stream() == gpu::stream_ref()));
      const gpu::stream_scope inner(second);
      there.append(8);
      runner::api::SetDevice(0);
      CHECK((gpu::current_stream() == first));
    }
    runner::api::SetDevice(1);
    CHECK(there.read() == 78);
  }
  runner::api::SetDevice(0);
  CHECK(here.read() == 12);
}

TEST_CASE("storage goes back to its own device, whichever is current") {
  const runner::scoped_settings settings;
  auto storage = gpu::device::allocate(4321);
  const void* const address = storage.data();
  runner::api::SetDevice(1);
  storage = {};
  CHECK(device::current_device() == 1);
  runner::api::SetDevice(0);
  gpu::release_cached_memory();
  CHECK_FALSE(device::is_device_pointer(address));
}

TEST_CASE("a scope that finds another still running leaves the user's last error alone") {
  const gpu::stream first, second;
  const counter number;
  {
    const gpu::stream_scope on(first);
    number.append(1);
  }
  {
    const gpu::stream_scope on(second);
    CHECK(runner::api::LaunchKernel(nullptr, dim3(0), dim3(1), nullptr, 0, second) == runner::api::InvalidValue);
  }
  CHECK(runner::api::GetLastError() == runner::api::InvalidValue);
}

TEST_CASE("freeing never makes the host wait, and memory that another stream may still use is not handed out") {
  const gpu::stream first, second;
  runner::counted() = {};
  const void* in_use = nullptr;
  {
    const gpu::stream_scope on(first);
    const device::scratch memory(70001);
    device::fill_bytes(memory.get(), 0, 70001);
    in_use = memory.get();
  }
  const gpu::stream_scope on(second);
  CHECK(device::scratch(70001).get() != in_use);
  const device::scratch again(70001);
  CHECK(runner::counted().waits == 0);
  CHECK(runner::counted().allocations == (runner::current().pools ? 3 : 2));
}

TEST_CASE("cached memory is given up before a request fails") {
  gpu::release_cached_memory();
  const runner::scoped_settings settings;
  settings->memory_bytes = 3'500'000;
  device::deallocate(device::allocate(1'000'000));
  gpu::synchronize();
  CHECK(error_of([] { device::deallocate(device::allocate(3'000'000)); }) == "no error");
}

TEST_CASE("the runner poisons new shared and device memory") {
  const auto peek = [](int) { return *static_cast<const int*>(device::shared_memory()); };
  CHECK(test::per_thread<int>(1, peek, sizeof(int))[0] == -1);
  gpu::release_cached_memory();
  const device::scratch memory(sizeof(int));
  int value = 0;
  device::copy_to_host(&value, memory.get(), sizeof value);
  CHECK(value == -1);
}
#endif

}  // namespace runtime_test
