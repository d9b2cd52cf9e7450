// The part of the CUDA runtime's interface that src/gpu calls, under the same names, as the runner provides it.
#pragma once

#include <cstddef>

#define GPU_API(name) ::runner::api::name
#define GPU_API_PREFIX "runner"
#define GPU_ATTRIBUTE_LANES ::runner::api::attribute::lanes
#define GPU_ATTRIBUTE_PROCESSORS ::runner::api::attribute::processors
#define GPU_ATTRIBUTE_POOLS ::runner::api::attribute::pools

struct CUstream_st;

struct dim3 {
  explicit dim3(unsigned count) : x(count) {}
  unsigned x;
};

namespace runner::api {

enum Error_t { Success, NoDevice, OutOfMemory, InvalidValue, NotReady, InvalidHandle, LaunchFailure };
enum class attribute { lanes, processors, pools };
enum MemcpyKind { MemcpyHostToDevice, MemcpyDeviceToHost, MemcpyDeviceToDevice };
enum MemoryType { MemoryTypeUnregistered, MemoryTypeDevice, MemoryTypeManaged };
enum { EventDisableTiming, StreamNonBlocking };
enum { MemAllocationTypePinned, MemLocationTypeDevice, MemPoolAttrReleaseThreshold };

using Stream_t = CUstream_st*;
using Event_t = struct event*;
using MemPool_t = const char*;

struct MemPoolProps {
  int allocType;
  struct {
    int type, id;
  } location;
};
struct PointerAttributes {
  MemoryType type;
  int device;
};

Error_t GetLastError();
Error_t PeekAtLastError();
const char* GetErrorString(Error_t status);
Error_t GetDeviceCount(int* count);
Error_t GetDevice(int* device);
Error_t SetDevice(int device);
Error_t DeviceGetAttribute(int* value, attribute which, int device);

Error_t StreamCreateWithFlags(Stream_t* stream, unsigned flags);
Error_t StreamDestroy(Stream_t stream);
Error_t StreamSynchronize(Stream_t stream);
Error_t StreamWaitEvent(Stream_t stream, Event_t awaited, unsigned flags);
Error_t EventCreateWithFlags(Event_t* created, unsigned flags);
Error_t EventRecord(Event_t recorded, Stream_t stream);
Error_t EventQuery(Event_t asked);
Error_t EventDestroy(Event_t destroyed);

Error_t MemPoolCreate(MemPool_t* pool, const MemPoolProps* wanted);
Error_t MemPoolSetAttribute(MemPool_t pool, int which, void* value);
Error_t MemPoolTrimTo(MemPool_t pool, std::size_t bytes);
Error_t Malloc(void** memory, std::size_t bytes);
Error_t Free(void* memory);
Error_t MallocFromPoolAsync(void** memory, std::size_t bytes, MemPool_t pool, Stream_t stream);
Error_t FreeAsync(void* memory, Stream_t stream);
Error_t MemsetAsync(void* memory, int byte, std::size_t bytes, Stream_t stream);
Error_t MemcpyAsync(void* to, const void* from, std::size_t bytes, MemcpyKind kind, Stream_t stream);
Error_t PointerGetAttributes(PointerAttributes* found, const void* pointer);

Error_t LaunchKernel(const void* kernel, dim3 blocks, dim3 threads, void** arguments, std::size_t shared_bytes,
                     Stream_t stream);

}  // namespace runner::api
