// Runs the recorded statements backwards, the latest first, and frees each as soon as it has run.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "history.hpp"

namespace etl_like::detail {
namespace {

// All that `last` depends on, the earliest first. Throws, with nothing changed, if a pass cannot run.
std::vector<buffer> statements_behind(const buffer& last) {
  std::vector<buffer> found{last};
  std::unordered_set<const void*> seen;
  for (std::size_t next = 0; next < found.size(); ++next) {
    const statement* own = history::of(found[next]).made_by.get();
    if (own == nullptr) {
      throw std::logic_error(
          "backward: an earlier backward pass has freed what this one needs; compute the variables again, or cut them "
          "off with stop_gradient");
    }
    for (const auto& value : own->variables) {
      if (seen.insert(value.get()).second && !value->is_intact())
        throw std::logic_error("backward: elements of a variable were overwritten after the forward pass read them");
    }
    for (const statement::gradient& input : own->gradients) {
      if (history::of(input.history).sequence != 0 && seen.insert(input.history.data()).second)
        found.push_back(input.history);
    }
  }
  std::ranges::sort(found, {}, [](const buffer& own) { return history::of(own).sequence; });
  return found;
}

using gradient_table = std::unordered_map<const history*, buffer>;

void run_backward(history& own, gradient_table& pending) {
  const std::unique_ptr<statement> pass = std::move(own.made_by);
  unboxed<slot>(pass->incoming).value = std::make_shared<snapshot>(snapshot{std::move(pending.extract(&own).mapped())});
  program p(own.kind.backend);
  std::vector<std::pair<buffer*, buffer>> written;
  for (const statement::gradient& input : pass->gradients) {
    history& target = history::of(input.history);
    buffer& home = target.sequence == 0 ? target.gradient : pending[&target];
    const bool adds = home.block() != nullptr;
    if (adds) p.push_memory(home.data(), target.element_bytes, target.shape, strides_for(target.shape));
    input.bind(p, input.terms, target.shape, adds);
    written.emplace_back(&home, adds ? home : target.kind.backend.allocate(target.bytes()));
    store_operand(p, written.back().second, target.shape, target.element_bytes);
  }
  pass->compile(p);
  p.seal();
  run(p);
  for (auto& [home, storage] : written) *home = std::move(storage);
}

history& checked_history(const char* operation, const buffer& handle) {
  if (handle.block() == nullptr) throw std::logic_error(operation + std::string(": the variable was moved from"));
  return history::of(handle);
}

}  // namespace

bool variable_state::is_leaf() const { return checked_history("variable", history).sequence == 0; }

const buffer& variable_state::gradient(const char* operation) const {
  auto& own = checked_history(operation, history);
  if (own.sequence != 0) {
    throw std::logic_error(operation + std::string(": this variable was made from others, so it collects no gradient; "
                                                   "make it under no_grad, or from a tensor"));
  }
  if (own.gradient.block() == nullptr) {
    own.gradient = own.kind.backend.allocate(own.bytes());
    own.kind.clear(own.gradient.data(), own.bytes());
  }
  return own.gradient;
}

void variable_state::mark_unrecorded() const { history::of(history).is_unrecorded = true; }

void variable_state::require_recorded() const {
  if (history::of(history).is_unrecorded)
    throw std::logic_error("backward: this variable was computed under no_grad, so nothing was recorded");
}

void variable_state::backward(const buffer& gradient) const {
  std::vector<buffer> order = statements_behind(history);
  gradient_table pending{{&history::of(history), gradient}};
  for (; !order.empty(); order.pop_back()) run_backward(history::of(order.back()), pending);
}

}  // namespace etl_like::detail
