// Each thread's current stream on each device, and the events that order a scope's work with the work around it.
#include <map>
#include <utility>
#include <vector>

#include "api.hpp"

namespace etl_like::gpu {
namespace {

using detail::device::current_device_or_first;
using detail::device::event;
using detail::device::record;
using detail::device::succeeded;
using native_stream = GPU_API(Stream_t);

struct frame {
  native_stream stream{};
  bool has_new_work = false;
  event last_work;
  // Ended inner scopes. Waiting for them only when this stream is next used lets sibling scopes overlap.
  std::vector<event> unjoined;
};

// Static tensors are freed after the main thread's thread_local objects are gone, and then use the default stream.
thread_local bool thread_has_ended = false;

struct frame_stacks {
  std::map<int, std::vector<frame>> of_device;
  ~frame_stacks() { thread_has_ended = true; }
};

// The first frame is the device's default stream.
std::vector<frame>& frames(int device) {
  thread_local frame_stacks stacks;
  return stacks.of_device.try_emplace(device, 1).first->second;
}

}  // namespace

stream::stream() {
  native_stream handle{};
  GPU_CALL(StreamCreateWithFlags, &handle, GPU_API(StreamNonBlocking));
  static_cast<stream_ref&>(*this) = handle;
}

stream::~stream() { succeeded(GPU_API(StreamDestroy)(*this)); }

stream_scope::stream_scope(stream_ref chosen) : device_(current_device_or_first()) {
  if (thread_has_ended) return;
  frame inner;
  inner.stream = chosen;
  for (frame& outer : frames(device_)) {
    if (outer.has_new_work) outer.last_work = record(outer.stream);
    outer.has_new_work = false;
    if (outer.last_work) GPU_CALL(StreamWaitEvent, inner.stream, outer.last_work.get(), 0);
  }
  frames(device_).push_back(std::move(inner));
}

stream_scope::~stream_scope() {
  if (thread_has_ended) return;
  const detail::device::device_scope on(device_);
  frame inner = std::move(frames(device_).back());
  frames(device_).pop_back();
  std::vector<event>& unjoined = frames(device_).back().unjoined;
  std::erase_if(unjoined, detail::device::has_happened);
  try {
    if (inner.has_new_work) inner.last_work = record(inner.stream);
    if (inner.last_work) unjoined.push_back(std::move(inner.last_work));
    for (event& end : inner.unjoined) unjoined.push_back(std::move(end));
  } catch (const std::exception&) {
    // A destructor cannot report it. Waiting keeps the order, and a broken device fails the next call too.
    succeeded(GPU_API(StreamSynchronize)(inner.stream));
  }
}

stream_ref current_stream() {
  if (thread_has_ended) return nullptr;
  frame& top = frames(current_device_or_first()).back();
  for (; !top.unjoined.empty(); top.unjoined.pop_back()) {
    GPU_CALL(StreamWaitEvent, top.stream, top.unjoined.back().get(), 0);
  }
  top.has_new_work = true;
  return top.stream;
}

void synchronize() {
  const native_stream top = current_stream();
  if (!thread_has_ended) {
    // The scopes that ended before this one began are the only work that its stream does not follow.
    for (const frame& outer : frames(current_device_or_first())) {
      for (const event& end : outer.unjoined) GPU_CALL(StreamWaitEvent, top, end.get(), 0);
    }
  }
  GPU_CALL(StreamSynchronize, top);
}

}  // namespace etl_like::gpu
