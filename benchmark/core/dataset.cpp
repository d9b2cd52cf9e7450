// The memory behind every row.
#include "core/dataset.hpp"

#include <sys/mman.h>

#include <new>
#include <sstream>

namespace bench {
namespace {

constexpr index arena_bytes = index{4} << 30;
constexpr index page = 4096;
index arena_used = 0;

char* arena() {
  static char* const start = [] {
    void* region =
        mmap(nullptr, arena_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (region == MAP_FAILED) throw std::bad_alloc();  // NOLINT(performance-no-int-to-ptr)
    madvise(region, arena_bytes, MADV_HUGEPAGE);
    return static_cast<char*>(region);
  }();
  return start;
}

}  // namespace

dataset::~dataset() { arena_used -= used_; }

void* dataset::allocate(index size) {
  if (size > arena_bytes - arena_used) throw std::length_error("the row needs more than the benchmark's 4 GiB");
  void* start = arena() + arena_used;
  // The gap keeps buffers whose sizes are powers of two from competing for the same cache sets.
  const index taken = (size + page - 1) / page * page + 5 * 64;
  used_ += taken;
  arena_used += taken;
  return start;
}

const float* dataset::starting_from(double low, double high) {
  const index size = operands.outputs.back().size();
  auto* initial = static_cast<float*>(allocate(size * index{sizeof(float)}));
  const std::uint64_t stream = operands.inputs.size() + operands.outputs.size();
  for_each_index(size, [=](index i) { initial[i] = static_cast<float>(low + (high - low) * uniform(stream, i)); });
  resets_.back() = [=, state = static_cast<float*>(operands.outputs.back().data)] {
    std::copy_n(initial, size, state);
  };
  bytes += size * index{sizeof(float)};
  return initial;
}

void dataset::reset_outputs() const {
  for (const auto& reset : resets_) reset();
}

void dataset::check_outputs(tolerance kind, const double* given) const {
  for (std::size_t which = 0; which < checks_.size(); ++which) {
    checks_[which](kind, given);
    if (given != nullptr) given += operands.outputs[which].size();
  }
}

void dataset::reject(index position, double value, double answer) {
  std::ostringstream text;
  text.precision(17);
  text << "element " << position << " is " << value << " but should be " << answer;
  throw wrong_answer(text.str());
}

}  // namespace bench
