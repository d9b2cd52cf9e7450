// A weight that every step of a sequence reads gets a product of few terms from each, and adding one costs a pass over
// its whole gradient. So their factors are stacked, and multiplied together as one product of many terms.
#pragma once

#include "history.hpp"

namespace etl_like::detail {

class thin_products {
 public:
  explicit thin_products(buffer leaf) : leaf_(std::move(leaf)) {}

  // The pass has one more statement that reads the leaf.
  void expect() { ++uses_; }

  // False unless the last operand is a product.
  static bool may_take(const program& p);
  // If the last operand, a gradient of the whole leaf, is such a product, replaces it by outputs of its factors.
  bool take(program& p);
  // Adds what has been taken to the leaf's gradient.
  void flush();

 private:
  buffer leaf_;
  index_t uses_ = 0, terms_ = 0, room_ = 0;
  std::array<buffer, 2> factors_;  // [terms, the leaf's rows] and [terms, its columns]
  const stage_type* product_ = nullptr;
  factor_types types_{};
};

}  // namespace etl_like::detail
