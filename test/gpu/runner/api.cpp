// The runner's devices, streams and memory. Work runs as late as the rules allow, and new memory is poisoned.
#include "api.hpp"

#include <array>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>

#include "grid.hpp"
#include "runner.hpp"
#include "vendor.hpp"

struct CUstream_st {
  explicit CUstream_st(int owner) : device(owner) {}

  int device;
  std::deque<std::function<void()>> waiting;
  std::int64_t done = 0;

  std::int64_t end() const { return done + static_cast<std::int64_t>(waiting.size()); }
};

namespace runner {
namespace {

constexpr std::align_val_t alignment{256};

settings from_environment() {
  settings result;
  const auto choose = [](const char* name, const std::string& usual, const std::string& other) {
    const char* value = std::getenv(name);
    if (value != nullptr && value != usual && value != other) {
      throw std::invalid_argument(std::string(name) + " must be " + usual + " or " + other);
    }
    return value != nullptr && value == other;
  };
  result.lanes = choose("ETL_LIKE_RUNNER_LANES", "32", "64") ? 64 : 32;
  result.reversed = choose("ETL_LIKE_RUNNER_ORDER", "forward", "reverse");
  result.pools = !choose("ETL_LIKE_RUNNER_POOLS", "on", "off");
  return result;
}

struct allocation {
  std::size_t bytes;
  int device;
};

struct machine_state {
  std::mutex mutex;
  // The first are the devices' default streams. None is ever removed, because events outlive their streams.
  std::deque<CUstream_st> streams{CUstream_st(0), CUstream_st(1)};
  std::map<const char*, allocation, std::greater<>> allocations;
  std::size_t bytes_in_use = 0;
  std::array<std::string, 2> faults;
};

machine_state& machine() {
  static auto* const state = new machine_state;
  return *state;
}

thread_local int current_device = 0;
thread_local api::Error_t last_error = api::Success;

CUstream_st& queue_of(api::Stream_t stream) { return stream != nullptr ? *stream : machine().streams[current_device]; }

void run_until(CUstream_st& stream, std::int64_t end) {
  while (stream.done < end) {
    const std::function<void()> work = std::move(stream.waiting.front());
    stream.waiting.pop_front();
    ++stream.done;
    try {
      work();
    } catch (const std::runtime_error& problem) {
      machine().faults[stream.device] = problem.what();
    }
  }
}

void run_everything() {
  for (CUstream_st& stream : machine().streams) run_until(stream, stream.end());
}

api::Error_t device_status() {
  if (current().devices == 0) return api::NoDevice;
  return machine().faults[current_device].empty() ? api::Success : api::LaunchFailure;
}

// Makes a call on the current device. As in CUDA, NotReady is not recorded as an error.
template <class Call>
api::Error_t on_device(Call call) {
  const std::lock_guard lock(machine().mutex);
  api::Error_t status = device_status();
  if (status == api::Success) status = call();
  if (status != api::Success && status != api::NotReady) last_error = status;
  return status;
}

api::Error_t enqueue(api::Stream_t stream, std::function<void()> work) {
  if (queue_of(stream).device != current_device) return api::InvalidHandle;
  queue_of(stream).waiting.push_back(std::move(work));
  return api::Success;
}

const allocation* allocation_of(const void* pointer, std::size_t bytes) {
  const auto* first = static_cast<const char*>(pointer);
  const auto found = machine().allocations.lower_bound(first);
  const bool is_inside = found != machine().allocations.end() && first + bytes <= found->first + found->second.bytes;
  return is_inside ? &found->second : nullptr;
}

bool is_on_current_device(const void* pointer, std::size_t bytes) {
  const allocation* found = allocation_of(pointer, bytes);
  return found != nullptr && found->device == current_device;
}

void release(void* memory) {
  const auto found = machine().allocations.find(static_cast<const char*>(memory));
  if (found == machine().allocations.end()) throw std::runtime_error("freed memory that was not allocated");
  std::memset(memory, poison, found->second.bytes);
  machine().bytes_in_use -= found->second.bytes;
  machine().allocations.erase(found);
  ::operator delete(memory, alignment);
}

}  // namespace

settings& current() {
  static settings value = from_environment();
  return value;
}

counters& counted() {
  static counters value;
  return value;
}

scoped_settings::scoped_settings() : saved_(current()) { run_everything(); }

scoped_settings::~scoped_settings() {
  run_everything();
  machine().faults = {};
  current() = saved_;
}

bool call_library(CUstream_st* stream, std::function<void()> work) {
  return on_device([&] {
           ++counted().library_calls;
           return current().executes ? enqueue(stream, std::move(work)) : api::Success;
         }) == api::Success;
}

namespace api {

struct event {
  int device;
  CUstream_st* stream = nullptr;
  std::int64_t end = 0;
};

Error_t GetLastError() { return std::exchange(last_error, Success); }
Error_t PeekAtLastError() { return last_error; }

const char* GetErrorString(Error_t status) {
  const char* const text[] = {"no error", "no device", "out of memory", "invalid value", "not ready", "invalid handle"};
  return status == LaunchFailure ? machine().faults[current_device].c_str() : text[status];
}

Error_t GetDeviceCount(int* count) {
  if (current().devices == 0) return NoDevice;
  *count = current().devices;
  return Success;
}

Error_t GetDevice(int* index) {
  *index = current_device;
  return current().devices == 0 ? NoDevice : Success;
}

Error_t SetDevice(int index) {
  if (index < 0 || index >= current().devices) return last_error = InvalidValue;
  current_device = index;
  return Success;
}

Error_t DeviceGetAttribute(int* value, attribute which, int) {
  const settings& chip = current();
  *value = which == attribute::lanes ? chip.lanes : which == attribute::processors ? chip.processors : int{chip.pools};
  return Success;
}

Error_t StreamCreateWithFlags(Stream_t* stream, unsigned) {
  return on_device([&] {
    *stream = &machine().streams.emplace_back(current_device);
    return Success;
  });
}

Error_t StreamDestroy(Stream_t) { return Success; }

Error_t StreamSynchronize(Stream_t stream) {
  return on_device([&] {
    ++counted().waits;
    run_until(queue_of(stream), queue_of(stream).end());
    return device_status();
  });
}

Error_t StreamWaitEvent(Stream_t stream, Event_t awaited, unsigned) {
  return on_device([&] { return enqueue(stream, [mark = *awaited] { run_until(*mark.stream, mark.end); }); });
}

Error_t EventCreateWithFlags(Event_t* created, unsigned) {
  return on_device([&] {
    *created = new event{current_device};
    return Success;
  });
}

Error_t EventRecord(Event_t recorded, Stream_t stream) {
  return on_device([&] {
    if (recorded->device != queue_of(stream).device) return InvalidHandle;
    *recorded = {recorded->device, &queue_of(stream), queue_of(stream).end()};
    return Success;
  });
}

Error_t EventQuery(Event_t asked) {
  return on_device([&] { return asked->stream->done >= asked->end ? Success : NotReady; });
}

Error_t EventDestroy(Event_t destroyed) {
  delete destroyed;
  return Success;
}

Error_t MemPoolCreate(MemPool_t* pool, const MemPoolProps*) {
  *pool = "pool";
  return current().pools ? Success : InvalidValue;
}

Error_t MemPoolSetAttribute(MemPool_t, int, void*) { return Success; }
Error_t MemPoolTrimTo(MemPool_t, std::size_t) { return Success; }

Error_t Malloc(void** memory, std::size_t bytes) {
  return on_device([&] {
    if (bytes > current().memory_bytes || machine().bytes_in_use + bytes > current().memory_bytes) return OutOfMemory;
    *memory = std::memset(::operator new(bytes, alignment), poison, bytes);
    machine().allocations.emplace(static_cast<const char*>(*memory), allocation{bytes, current_device});
    machine().bytes_in_use += bytes;
    ++counted().allocations;
    counted().allocated_bytes += static_cast<std::int64_t>(bytes);
    return Success;
  });
}

Error_t Free(void* memory) {
  return on_device([&] {
    ++counted().waits;
    run_everything();
    release(memory);
    return Success;
  });
}

Error_t MallocFromPoolAsync(void** memory, std::size_t bytes, MemPool_t, Stream_t) { return Malloc(memory, bytes); }

Error_t FreeAsync(void* memory, Stream_t stream) {
  return on_device(
      [&] { return is_on_current_device(memory, 1) ? enqueue(stream, [memory] { release(memory); }) : InvalidValue; });
}

Error_t MemsetAsync(void* memory, int byte, std::size_t bytes, Stream_t stream) {
  return on_device([&] {
    if (!is_on_current_device(memory, bytes)) return InvalidValue;
    ++counted().fills_and_copies;
    return enqueue(stream, [=] { std::memset(memory, byte, bytes); });
  });
}

Error_t MemcpyAsync(void* to, const void* from, std::size_t bytes, MemcpyKind kind, Stream_t stream) {
  return on_device([&] {
    if ((allocation_of(to, bytes) != nullptr) != (kind != MemcpyDeviceToHost)) return InvalidValue;
    if ((allocation_of(from, bytes) != nullptr) != (kind != MemcpyHostToDevice)) return InvalidValue;
    if (kind == MemcpyDeviceToDevice) ++counted().fills_and_copies;
    if (kind == MemcpyDeviceToHost && !current().executes) return enqueue(stream, [=] { std::memset(to, 0, bytes); });
    return enqueue(stream, [=] { std::memcpy(to, from, bytes); });
  });
}

Error_t PointerGetAttributes(PointerAttributes* found, const void* pointer) {
  return on_device([&] {
    const allocation* own = allocation_of(pointer, 1);
    *found = own != nullptr ? PointerAttributes{MemoryTypeDevice, own->device} : PointerAttributes{};
    return Success;
  });
}

Error_t LaunchKernel(const void* kernel, dim3 blocks, dim3 threads, void** arguments, std::size_t shared_bytes,
                     Stream_t stream) {
  return on_device([&] {
    // The tighter of the two vendors' limits: HIP counts a grid's threads in 32 bits.
    const std::uint64_t total = std::uint64_t{blocks.x} * threads.x;
    if (total == 0 || total >> 32 != 0 || threads.x > 1024 || shared_bytes > 48 * 1024) return InvalidValue;
    ++counted().launches;
    counted().blocks += blocks.x;
    if (!current().executes) return Success;
    const auto entry = reinterpret_cast<kernel_entry>(const_cast<void*>(kernel));
    return enqueue(stream, [=, body = entry(arguments[0])] {
      run_grid(blocks.x, static_cast<int>(threads.x), shared_bytes, body);
    });
  });
}

}  // namespace api
}  // namespace runner
