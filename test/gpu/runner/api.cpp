// The runner's streams and memory. Work runs as late as the rules allow, and new memory is poisoned.
#include "api.hpp"

#include <cstdlib>
#include <cstring>
#include <deque>
#include <list>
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
  return result;
}

struct device_state {
  std::mutex mutex;
  // The first is the default stream. None is ever removed, because events outlive their streams.
  std::list<CUstream_st> streams = std::list<CUstream_st>(1);
  std::map<const char*, std::size_t, std::greater<>> allocations;
  std::size_t bytes_in_use = 0;
  std::string failure;
};

device_state& device() {
  static auto* const state = new device_state;
  return *state;
}

thread_local std::string reported_failure;

CUstream_st& queue_of(api::Stream_t stream) { return stream != nullptr ? *stream : device().streams.front(); }

void run_until(CUstream_st& stream, std::int64_t end) {
  while (stream.done < end) {
    const std::function<void()> work = std::move(stream.waiting.front());
    stream.waiting.pop_front();
    ++stream.done;
    try {
      work();
    } catch (const std::runtime_error& problem) {
      device().failure = problem.what();
    }
  }
}

void run_everything() {
  for (CUstream_st& stream : device().streams) run_until(stream, stream.end());
}

api::Error_t enqueue(api::Stream_t stream, std::function<void()> work) {
  if (current().devices == 0) return api::NoDevice;
  const std::lock_guard lock(device().mutex);
  queue_of(stream).waiting.push_back(std::move(work));
  return api::Success;
}

bool is_allocated(const void* pointer, std::size_t bytes) {
  const std::lock_guard lock(device().mutex);
  const auto* first = static_cast<const char*>(pointer);
  const auto found = device().allocations.lower_bound(first);
  return found != device().allocations.end() && first + bytes <= found->first + found->second;
}

void release(void* memory) {
  const auto found = device().allocations.find(static_cast<const char*>(memory));
  if (found == device().allocations.end()) throw std::runtime_error("freed memory that was not allocated");
  std::memset(memory, poison, found->second);
  device().bytes_in_use -= found->second;
  device().allocations.erase(found);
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
  current() = saved_;
}

namespace api {

struct event {
  CUstream_st* stream = nullptr;
  std::int64_t end = 0;
};

Error_t GetLastError() { return Success; }

const char* GetErrorString(Error_t status) {
  const char* const text[] = {"no error", "no device", "out of memory", "invalid value", "not ready"};
  return status == LaunchFailure ? reported_failure.c_str() : text[status];
}

Error_t GetDeviceCount(int* count) {
  if (current().devices == 0) return NoDevice;
  *count = current().devices;
  return Success;
}

Error_t GetDevice(int* index) {
  *index = 0;
  return current().devices == 0 ? NoDevice : Success;
}

Error_t DeviceGetAttribute(int* value, attribute which, int) {
  *value = which == attribute::lanes ? current().lanes : which == attribute::processors ? current().processors : 1;
  return Success;
}

Error_t StreamCreateWithFlags(Stream_t* stream, unsigned) {
  if (current().devices == 0) return NoDevice;
  const std::lock_guard lock(device().mutex);
  *stream = &device().streams.emplace_back();
  return Success;
}

Error_t StreamDestroy(Stream_t) { return Success; }

Error_t StreamSynchronize(Stream_t stream) {
  if (current().devices == 0) return NoDevice;
  const std::lock_guard lock(device().mutex);
  ++counted().waits;
  run_until(queue_of(stream), queue_of(stream).end());
  reported_failure = std::exchange(device().failure, {});
  return reported_failure.empty() ? Success : LaunchFailure;
}

Error_t StreamWaitEvent(Stream_t stream, Event_t awaited, unsigned) {
  return enqueue(stream, [mark = *awaited] { run_until(*mark.stream, mark.end); });
}

Error_t EventCreateWithFlags(Event_t* created, unsigned) {
  *created = new event;
  return Success;
}

Error_t EventRecord(Event_t recorded, Stream_t stream) {
  const std::lock_guard lock(device().mutex);
  *recorded = {&queue_of(stream), queue_of(stream).end()};
  return Success;
}

Error_t EventQuery(Event_t asked) {
  const std::lock_guard lock(device().mutex);
  return asked->stream->done >= asked->end ? Success : NotReady;
}

Error_t EventDestroy(Event_t destroyed) {
  delete destroyed;
  return Success;
}

Error_t MemPoolCreate(MemPool_t* pool, const MemPoolProps*) {
  *pool = "pool";
  return Success;
}

Error_t MemPoolSetAttribute(MemPool_t, int, void*) { return Success; }
Error_t MemPoolTrimTo(MemPool_t, std::size_t) { return Success; }

Error_t Malloc(void** memory, std::size_t bytes) {
  const std::lock_guard lock(device().mutex);
  if (bytes > current().memory_bytes || device().bytes_in_use + bytes > current().memory_bytes) return OutOfMemory;
  *memory = std::memset(::operator new(bytes, alignment), poison, bytes);
  device().allocations.emplace(static_cast<const char*>(*memory), bytes);
  device().bytes_in_use += bytes;
  ++counted().allocations;
  counted().allocated_bytes += static_cast<std::int64_t>(bytes);
  return Success;
}

Error_t Free(void* memory) {
  const std::lock_guard lock(device().mutex);
  run_everything();
  release(memory);
  return Success;
}

Error_t MallocFromPoolAsync(void** memory, std::size_t bytes, MemPool_t, Stream_t) { return Malloc(memory, bytes); }

Error_t FreeAsync(void* memory, Stream_t stream) {
  return enqueue(stream, [memory] { release(memory); });
}

Error_t MemsetAsync(void* memory, int byte, std::size_t bytes, Stream_t stream) {
  if (!is_allocated(memory, bytes)) return InvalidValue;
  return enqueue(stream, [=] { std::memset(memory, byte, bytes); });
}

Error_t MemcpyAsync(void* to, const void* from, std::size_t bytes, MemcpyKind kind, Stream_t stream) {
  if (is_allocated(to, bytes) != (kind != MemcpyDeviceToHost)) return InvalidValue;
  if (is_allocated(from, bytes) != (kind != MemcpyHostToDevice)) return InvalidValue;
  return enqueue(stream, [=] { std::memcpy(to, from, bytes); });
}

Error_t PointerGetAttributes(PointerAttributes* found, const void* pointer) {
  found->type = is_allocated(pointer, 1) ? MemoryTypeDevice : MemoryTypeUnregistered;
  return Success;
}

Error_t LaunchKernel(const void* kernel, dim3 blocks, dim3 threads, void** arguments, std::size_t shared_bytes,
                     Stream_t stream) {
  // The tighter of the two vendors' limits: HIP counts a grid's threads in 32 bits.
  const std::uint64_t total = std::uint64_t{blocks.x} * threads.x;
  if (total == 0 || total >> 32 != 0 || threads.x > 1024 || shared_bytes > 48 * 1024) return InvalidValue;
  {
    const std::lock_guard lock(device().mutex);
    ++counted().launches;
  }
  const auto entry = reinterpret_cast<kernel_entry>(const_cast<void*>(kernel));
  return enqueue(
      stream, [=, body = entry(arguments[0])] { run_grid(blocks.x, static_cast<int>(threads.x), shared_bytes, body); });
}

}  // namespace api
}  // namespace runner
