// The backward pass of a formula that was assigned to a variable.
#pragma once

#include "history.hpp"

namespace etl_like::detail {

struct slot {
  std::vector<index_t> shape;
  region part{};  // of the value
  int element_bytes = 0;
  std::shared_ptr<const snapshot> value{};
  std::function<void(program&)> push_view{};  // in place of those three, for a view of another slot
};

struct formula_statement : statement {
  struct gradient {
    buffer terms;
    bind_total bind;
  };

  buffer incoming;                  // a slot
  std::vector<gradient> gradients;  // one for each input
  void (*compile)(program&) = nullptr;

  void run(buffer own, backward_pass& pass) override;
};

}  // namespace etl_like::detail
