// Each thread's current stream, and the events that order a scope's work with the work around it.
#include <memory>
#include <utility>
#include <vector>

#include "api.hpp"

namespace etl_like::gpu {
namespace {

using detail::device::succeeded;
using native_stream = GPU_API(Stream_t);
using native_event = GPU_API(Event_t);

struct destroy_event {
  void operator()(native_event handle) const { succeeded(GPU_API(EventDestroy)(handle)); }
};
using event = std::unique_ptr<std::remove_pointer_t<native_event>, destroy_event>;

event record(native_stream on) {
  native_event handle{};
  GPU_CALL(EventCreateWithFlags, &handle, GPU_API(EventDisableTiming));
  event result(handle);
  GPU_CALL(EventRecord, handle, on);
  return result;
}

struct frame {
  native_stream stream{};
  bool has_new_work = false;
  event last_work;
  // Ended inner scopes. Waiting for them only when this stream is next used lets sibling scopes overlap.
  std::vector<event> unjoined;
};

// Static tensors are freed after the main thread's thread_local objects are gone, and then use the default stream.
thread_local bool thread_has_ended = false;

struct frame_stack {
  std::vector<frame> frames = std::vector<frame>(1);
  ~frame_stack() { thread_has_ended = true; }
};

std::vector<frame>& frames() {
  thread_local frame_stack stack;
  return stack.frames;
}

}  // namespace

stream::stream() {
  native_stream handle{};
  GPU_CALL(StreamCreateWithFlags, &handle, GPU_API(StreamNonBlocking));
  static_cast<stream_ref&>(*this) = handle;
}

stream::~stream() { succeeded(GPU_API(StreamDestroy)(*this)); }

stream_scope::stream_scope(stream_ref chosen) {
  if (thread_has_ended) return;
  frame inner;
  inner.stream = chosen;
  for (frame& outer : frames()) {
    if (outer.has_new_work) outer.last_work = record(outer.stream);
    outer.has_new_work = false;
    if (outer.last_work) GPU_CALL(StreamWaitEvent, inner.stream, outer.last_work.get(), 0);
  }
  frames().push_back(std::move(inner));
}

stream_scope::~stream_scope() {
  if (thread_has_ended) return;
  frame inner = std::move(frames().back());
  frames().pop_back();
  std::vector<event>& unjoined = frames().back().unjoined;
  std::erase_if(unjoined, [](const event& end) { return succeeded(GPU_API(EventQuery)(end.get())); });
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
  frame& top = frames().back();
  for (; !top.unjoined.empty(); top.unjoined.pop_back()) {
    GPU_CALL(StreamWaitEvent, top.stream, top.unjoined.back().get(), 0);
  }
  top.has_new_work = true;
  return top.stream;
}

void synchronize() { GPU_CALL(StreamSynchronize, detail::device::work_stream()); }

}  // namespace etl_like::gpu
