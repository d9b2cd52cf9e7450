// Destroys a chain of formulas in a loop, where their destructors alone would recurse to its full depth.
#include "etl_like/plan/formula_body.hpp"

#include <algorithm>

namespace etl_like::detail {
namespace {

void destroy_in_turn(control_block* released) noexcept {
  thread_local chained_block* queue = nullptr;
  thread_local bool is_destroying = false;
  auto* body = static_cast<chained_block*>(released);
  body->next_to_go = std::exchange(queue, body);
  if (std::exchange(is_destroying, true)) return;
  while (queue != nullptr) {
    body = std::exchange(queue, queue->next_to_go);
    body->dispose(body);
  }
  is_destroying = false;
}

}  // namespace

chained_block::chained_block() : control_block{this, destroy_in_turn} {}

void formula_body::add_part(const formula_body* part) {
  if (std::ranges::find(parts, part) == parts.end()) parts.push_back(part);
}

}  // namespace etl_like::detail
