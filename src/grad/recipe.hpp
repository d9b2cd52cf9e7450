// All that the recordings of one statement have in common. It holds no tensor and no history.
#pragma once

#include "../plan/replay.hpp"
#include "history.hpp"

namespace etl_like::detail {

struct slot {
  std::vector<index_t> shape;
  region part{};  // of the value
  int element_bytes = 0;
  std::shared_ptr<const snapshot> value{};    // while a backward pass is being bound
  std::function<void(program&)> push_view{};  // in place of those three, for a view of another slot
};

// Terms, and the part of a variable's gradient that they add to.
struct piece {
  buffer terms;
  bind_total bind;
  region part;
};

// How one variable's gradient is written.
struct gradient_layout {
  std::vector<piece> pieces;
  index_t elements = 0;
  bool are_apart = true, is_whole = false;

  explicit gradient_layout(const piece& all);

 private:
  bool is_worth_cutting(index_t whole);
};

struct recipe {
  // In place of one of a signature's operands.
  static constexpr int the_result = -1, a_copy = -2;

  struct kept_value {
    buffer slot;
    int from;
    std::size_t bytes;
  };

  buffer incoming;                         // a slot
  std::vector<kept_value> values;          // a statement has a snapshot for each
  std::vector<gradient_layout> gradients;  // and an input for each
  std::vector<int> differentiated;         // the operands that terms reached, whether or not they take a gradient
  void (*compile)(program&) = nullptr;
  std::optional<replay> forward;  // only if statements share it

  fork_safe_mutex mutex;                                   // for the rest, and for the slots
  std::vector<std::pair<std::uint64_t, replay>> backward;  // by the ways in which the gradients are written
};

}  // namespace etl_like::detail
