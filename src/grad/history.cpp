// Histories, their order, and the gradients that they collect.
#include "history.hpp"

#include <cstdlib>

namespace etl_like::detail {
namespace {

std::atomic<std::uint64_t> statements{0};

// A frozen variable's gradient is listed but never written, and the system gives no memory to untouched pages.
buffer untouched_zeros(std::size_t bytes) {
  constexpr std::size_t alignment = 64;
  std::size_t room = bytes + alignment;
  std::unique_ptr<void, decltype(&std::free)> block(std::calloc(room, 1), std::free);
  if (block == nullptr) throw std::bad_alloc();
  void* data = block.get();
  std::align(alignment, bytes, data, room);
  return buffer::adopt(data, [owned = std::move(block)] {});
}

}  // namespace

history::history(const cell& value) : kind(value.kind), whole(region::whole(value.shape)), elements(whole.size()) {
  dispose = [](chained_block* self) noexcept { delete static_cast<history*>(self); };
}

const buffer& history::gradient() {
  const std::lock_guard lock(mutex);
  if (control_of(gradient_) != nullptr) return gradient_;
  const bool may_stay_untouched = kind.is_host && is_frozen;
  buffer zeros = may_stay_untouched ? untouched_zeros(bytes()) : kind.backend.allocate(bytes());
  if (!may_stay_untouched) kind.clear(zeros.data(), bytes());
  mark_cleared(*control_of(zeros));
  return gradient_ = std::move(zeros);
}

bool history::has_gradient_storage() {
  const std::lock_guard lock(mutex);
  return control_of(gradient_) != nullptr;
}

bool lineage::add(const buffer& source, const buffer& value) {
  is_paused_ |= control_of(source) == nullptr;
  if (control_of(source) == nullptr || !requires_gradient(source)) return false;
  cell::of(value).require_as_recorded();
  inputs_.push_back(source);
  return true;
}

void lineage::finish(const buffer& result, const buffer& value, std::unique_ptr<statement> made_by) {
  history& own = history::of(result);
  if (inputs_.empty()) {
    own.is_unrecorded = is_paused_;
    own.is_frozen = !is_paused_;
    return;
  }
  made_by->inputs = std::move(inputs_);
  own.made_by = std::move(made_by);
  own.sequence = ++statements;
  cell::of(value).mark_recorded();
}

bool requires_gradient(const buffer& own) { return !history::of(own).is_frozen; }

void mark_cleared(control_block& gradient) {
  gradient.before_write = [](control_block* self) { self->is_cleared = false; };
  gradient.is_cleared = true;
}

bool& is_recording() {
  thread_local constinit bool on = true;
  return on;
}

std::uint64_t latest_statement() { return statements; }

}  // namespace etl_like::detail
