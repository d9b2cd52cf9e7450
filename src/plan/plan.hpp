// A plan is a list of actions that holds no address and no constant, so it serves every statement with its key.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "etl_like/plan/program.hpp"

namespace etl_like::detail {

// An address, as an offset from one of a run's bases. Base 0 is 0, and a back end may give meanings to those below.
struct location {
  int base = 0;
  index_t offset = 0;

  location operator+(index_t bytes) const { return {base, offset + bytes}; }
};

// What differs between two runs of one plan.
struct bindings {
  std::span<const payload_chunk> payloads;
  inline_vector<index_t, 32> bases{1, 0};
  std::vector<buffer> stored{};  // the results that outlive their segments, which are the last of the bases

  const void* payload(int place) const { return payloads.data() + place; }
  index_t address_of(location at) const { return bases[at.base] + at.offset; }
};

struct plan {
  using action = std::function<void(bindings&)>;

  std::vector<action> actions;
  index_t bytes = 0;  // roughly, of memory that it holds

  void run(bindings& bound) const {
    for (const action& next : actions) next(bound);
  }
};

// The memory that an operand or a destination spans. Those that overlap share a base, the lowest of their addresses.
struct stretch : memory_span {
  int base;
};

// Gives addresses their locations while a plan is made. With no stretches, every address is its own offset.
class locator {
 public:
  void add(const stretch& memory) { by_low_[memory.low] = memory; }
  void remove(index_t low) { by_low_.erase(low); }
  location operator()(index_t address) const;

 private:
  std::map<index_t, stretch> by_low_;
};

// Runs a statement's actions as they are planned, and keeps them for as long as they are few enough.
class first_run {
 public:
  // No plan is kept if `most_bytes` is 0.
  first_run(bindings& bound, std::span<const stretch> memory, index_t most_bytes);

  const locator& locations() const { return locations_; }

  void perform(plan::action next, index_t bytes = 0);
  // For work that is done, and not handed to `perform`.
  void keep_nothing() { kept_ = nullptr; }

  // Storage for a result. Returns its address, by which `release` knows it.
  index_t allocate(const tiler& backend, index_t bytes);
  void release(index_t address);

  // Null if none is kept.
  std::shared_ptr<const plan> take_plan() { return std::move(kept_); }

 private:
  bindings& bound_;
  locator locations_;
  int first_stored_;
  index_t most_bytes_;
  std::shared_ptr<plan> kept_;
};

}  // namespace etl_like::detail
