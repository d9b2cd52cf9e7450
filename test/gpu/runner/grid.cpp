// Executes a grid: one block at a time, with a fiber for each of its threads.
#include "grid.hpp"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstring>
#include <deque>
#include <stdexcept>
#include <string>
#include <vector>

#include "runner.hpp"
#include "vendor.hpp"

#if defined(__SANITIZE_ADDRESS__)
#define RUNNER_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define RUNNER_ASAN 1
#endif
#endif
#if defined(RUNNER_ASAN)
#include <sanitizer/common_interface_defs.h>
#endif

namespace runner {
namespace {

namespace context = boost::context;

struct stack_range {
  const void* bottom = nullptr;
  std::size_t size = 0;
};

// ASan must be told of each change of stack, or it takes an exception in a fiber for an overflow.
#if defined(RUNNER_ASAN)
void arrive(void* saved, stack_range* from) { __sanitizer_finish_switch_fiber(saved, &from->bottom, &from->size); }
void depart(void** saved, stack_range to) { __sanitizer_start_switch_fiber(saved, to.bottom, to.size); }
#else
void arrive(void*, stack_range*) {}
void depart(void**, stack_range) {}
#endif

void switch_to(context::fiber& target, stack_range& range) {
  void* saved = nullptr;
  depart(&saved, range);
  target = std::move(target).resume();
  arrive(saved, &range);
}

enum class state { ready, in_warp_operation, at_barrier, finished };

// Fibers last for the whole process, and each runs one thread of block after block.
struct gpu_thread {
  context::fiber fiber, scheduler;
  stack_range stack, scheduler_stack;
  state now = state::finished;
  bool is_in_body = false;
  int index = 0, operation = 0, exchanges = 0, barriers = 0;
};

struct launch_state {
  const std::function<void()>* body = nullptr;
  unsigned block = 0, blocks = 0;
  int threads = 0;
  char* shared = nullptr;
  std::size_t shared_bytes = 0;
  // Two sets, because a lane may send its next message before its neighbours have read the last.
  std::array<std::vector<lane_message>, 2> messages;
  std::string failure;
};

launch_state active;
gpu_thread* running = nullptr;

struct unwind {};

void pause(state reason) {
  gpu_thread& self = *running;
  self.now = reason;
  switch_to(self.scheduler, self.scheduler_stack);
  if (self.is_in_body && !active.failure.empty()) throw unwind{};
}

void resume(gpu_thread& thread) {
  running = &thread;
  switch_to(thread.fiber, thread.stack);
}

[[noreturn]] void serve(gpu_thread& self) {
  for (;;) {
    self.is_in_body = true;
    try {
      (*active.body)();
    } catch (const unwind&) {
    } catch (const std::exception& problem) {
      active.failure = problem.what();
    }
    self.is_in_body = false;
    pause(state::finished);
  }
}

gpu_thread& thread_at(int index) {
  static auto* const pool = new std::deque<gpu_thread>;
  while (static_cast<int>(pool->size()) <= index) {
    gpu_thread& self = pool->emplace_back();
    self.index = static_cast<int>(pool->size()) - 1;
    context::protected_fixedsize_stack stacks(std::size_t{512} << 10);
    const context::stack_context stack = stacks.allocate();
    self.stack = {static_cast<char*>(stack.sp) - stack.size, stack.size};
    self.fiber = context::fiber(std::allocator_arg, context::preallocated(stack.sp, stack.size, stack), stacks,
                                [&self](context::fiber&& scheduler) -> context::fiber {
                                  arrive(nullptr, &self.scheduler_stack);
                                  self.scheduler = std::move(scheduler);
                                  serve(self);
                                });
  }
  return (*pool)[index];
}

template <class Index>
Index in_order(Index i, Index count) {
  return current().reversed ? count - 1 - i : i;
}

// Runs one warp until all of its lanes are at a barrier or finished, and says which.
state run_warp(int first) {
  const int lanes = std::min(current().lanes, active.threads - first);
  for (;;) {
    for (int i = 0; i < lanes && active.failure.empty(); ++i) resume(thread_at(first + in_order(i, lanes)));
    if (!active.failure.empty()) return state::finished;
    const gpu_thread& leader = thread_at(first);
    const bool exchanges = leader.now == state::in_warp_operation;
    bool agree = !exchanges || lanes == current().lanes;
    for (int i = 1; i < lanes; ++i) {
      const gpu_thread& other = thread_at(first + i);
      agree = agree && other.now == leader.now && (!exchanges || other.operation == leader.operation);
    }
    if (!agree) active.failure = "the lanes of a warp diverged at a shuffle, matrix instruction or barrier";
    if (!agree || !exchanges) return leader.now;
  }
}

void run_block() {
  for (int i = 0; i < active.threads; ++i) {
    gpu_thread& thread = thread_at(i);
    thread.now = state::ready;
    thread.exchanges = thread.barriers = 0;
  }
  const int warps = (active.threads + current().lanes - 1) / current().lanes;
  for (int waiting = warps; waiting != 0 && active.failure.empty();) {
    waiting = 0;
    for (int i = 0; i < warps && active.failure.empty(); ++i) {
      waiting += run_warp(in_order(i, warps) * current().lanes) == state::at_barrier ? 1 : 0;
    }
    if (waiting != 0 && waiting != warps && active.failure.empty()) active.failure = "a warp did not reach a barrier";
  }
  for (int i = 0; i < active.threads; ++i) {
    if (thread_at(i).is_in_body) resume(thread_at(i));
  }
}

}  // namespace

void run_grid(unsigned blocks, int threads, std::size_t shared_bytes, const std::function<void()>& body) {
  std::vector<char> shared(shared_bytes);  // Of the exact size, so that ASan sees an overrun.
  active = {};
  active.body = &body;
  active.blocks = blocks;
  active.threads = threads;
  active.shared = shared.data();
  active.shared_bytes = shared_bytes;
  for (auto& messages : active.messages) messages.resize(threads);
  for (unsigned i = 0; i < blocks && active.failure.empty(); ++i) {
    active.block = in_order(i, blocks);
    std::fill(shared.begin(), shared.end(), static_cast<char>(poison));
    run_block();
  }
  if (!active.failure.empty()) throw std::runtime_error(active.failure);
}

void* checked_access(std::int64_t address, std::size_t bytes) {
  const auto place = static_cast<std::uintptr_t>(address);
  if (place % bytes != 0) throw std::runtime_error("misaligned address");
  if (place - reinterpret_cast<std::uintptr_t>(active.shared) < active.shared_bytes) {
    throw std::runtime_error("a global access to shared memory");
  }
  if (bytes == 16) ++counted().wide_accesses;
  return reinterpret_cast<void*>(place);  // NOLINT(performance-no-int-to-ptr)
}

const lane_message* gather_warp(int operation, const lane_message& mine) {
  gpu_thread& self = *running;
  std::vector<lane_message>& messages = active.messages[self.exchanges++ % 2];
  messages[self.index] = mine;
  self.operation = operation;
  pause(state::in_warp_operation);
  return &messages[self.index - self.index % current().lanes];
}

}  // namespace runner

namespace etl_like::detail::device {

int thread_index() { return runner::running->index; }
int block_threads() { return runner::active.threads; }
unsigned block_index() { return runner::active.block; }
unsigned grid_blocks() { return runner::active.blocks; }
int lane_count() { return runner::current().lanes; }
int lane_index() { return thread_index() % lane_count(); }
void* shared_memory() { return runner::active.shared; }
void trap() { throw std::runtime_error("the kernel trapped"); }

void sync_block() {
  if (runner::running->barriers++ != runner::current().skipped_barrier) runner::pause(runner::state::at_barrier);
}

namespace {

std::uint32_t word_of_lane(int operation, std::uint32_t word, int lane) {
  runner::lane_message mine{};
  std::memcpy(mine.data(), &word, sizeof word);
  std::memcpy(&word, runner::gather_warp(operation, mine)[lane].data(), sizeof word);
  return word;
}

}  // namespace

std::uint32_t shuffle_word(std::uint32_t word, int mask) {
  if (mask < 0 || mask >= lane_count()) throw std::runtime_error("a shuffle reaches outside its warp");
  return word_of_lane(mask, word, lane_index() ^ mask);
}

std::uint32_t first_word(std::uint32_t word, int count) {
  if (count < 1 || count > lane_count()) throw std::runtime_error("a shuffle reaches outside its warp");
  return word_of_lane(max_lanes + count, word, lane_index() & -count);
}

std::function<void()> bind_body(const void* body, std::size_t bytes, int max_threads, void (*call)(const void*)) {
  std::vector<std::max_align_t> copy(bytes / sizeof(std::max_align_t) + 1);
  std::memcpy(copy.data(), body, bytes);
  return [copy = std::move(copy), max_threads, call] {
    if (block_threads() > max_threads) throw std::runtime_error("a block is larger than its kernel's launch bound");
    call(copy.data());
  };
}

}  // namespace etl_like::detail::device
