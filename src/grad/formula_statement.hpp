// The backward pass of a formula that was assigned to a variable.
#pragma once

#include "recipe.hpp"

namespace etl_like::detail {

struct formula_statement : statement {
  std::shared_ptr<recipe> how;

  explicit formula_statement(std::shared_ptr<recipe> shared) : how(std::move(shared)) {}

  void run(buffer own, backward_pass& pass) override;
};

}  // namespace etl_like::detail
