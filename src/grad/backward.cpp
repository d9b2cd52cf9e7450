// Orders the recorded statements, and sums the gradients that they send on.
#include "backward.hpp"

#include <algorithm>
#include <unordered_set>

namespace etl_like::detail {

// It is added if it is new.
backward_pass::value& backward_pass::waiting(const history& target) {
  const int found = waiting_index_.find(target.sequence, [](int) { return true; });
  if (found != hash_index::none) return waiting_[found];
  waiting_index_.add(target.sequence);
  return waiting_.emplace_back();
}

// The earliest first.
std::vector<buffer> backward_pass::statements_behind(const buffer& last, std::uint64_t mark) {
  std::vector<buffer> found{last};
  std::unordered_set<const void*> checked;
  for (std::size_t next = 0; next < found.size(); ++next) {
    const statement* own = history::of(found[next]).made_by.get();
    if (own == nullptr) {
      throw std::logic_error(
          "backward: an earlier backward pass has freed what this one needs; compute the variables again, or cut them "
          "off with stop_gradient");
    }
    for (const auto& kept : own->variables) {
      if (kept->checksum && checked.insert(kept.get()).second && !kept->is_intact())
        throw std::logic_error("backward: elements of a variable were overwritten after the forward pass read them");
    }
    for (const buffer& input : own->inputs) {
      const history& source = history::of(input);
      if (source.sequence > mark && !std::exchange(waiting(source).is_found, true)) found.push_back(input);
    }
  }
  std::ranges::sort(found, {}, [](const buffer& own) { return history::of(own).sequence; });
  return found;
}

void backward_pass::run_from(const buffer& last, buffer gradient, std::uint64_t mark) {
  std::vector<buffer> order = statements_behind(last, mark);
  for (const buffer& handle : order) {
    const history& own = history::of(handle);
    for (const buffer& input : own.made_by->inputs) {
      if (history::of(input).is_leaf()) products_.try_emplace(&history::of(input), input).first->second.expect();
    }
    waiting(own).is_wanted = own.retains || std::ranges::any_of(own.made_by->inputs, [&](const buffer& input) {
                               return wants(history::of(input));
                             });
  }
  if (mark == 0 && !wants(history::of(last))) throw_no_variable();
  set_home(history::of(last), std::move(gradient));
  for (; !order.empty(); order.pop_back()) {
    history& own = history::of(order.back());
    const std::unique_ptr<statement> made_by = std::move(own.made_by);
    for (const auto& [part, values] : std::exchange(waiting(own).apart, {}))
      add(own, part, {values, region::whole(part.shape)});
    buffer incoming = std::move(waiting(own).gradient);
    if (control_of(incoming) == nullptr) continue;
    if (own.retains) add_elements(own.kind, {own.gradient(), own.whole}, {incoming, own.whole});
    made_by->run(std::move(incoming), *this);
  }
  if (mark != 0) return;
  for (auto& [leaf, products] : products_) products.flush();
}

bool backward_pass::wants(history& target) {
  if (!target.is_leaf()) return waiting(target).is_wanted;
  return !target.is_frozen && (target.variables > 0 || target.has_gradient_storage());
}

bool backward_pass::has_home(const history& target) {
  return target.is_leaf() || control_of(waiting(target).gradient) != nullptr;
}

buffer backward_pass::home_to_write(history& target) {
  if (!target.is_leaf()) return waiting(target).gradient;
  const buffer& collected = target.gradient();
  will_write(collected);
  ++target.gradients;
  return collected;
}

void backward_pass::add(history& target, const region& part, place from) {
  if (const buffer home = home_to_write(target); control_of(home) != nullptr) {
    const std::lock_guard lock(target.mutex);
    return add_elements(target.kind, {home, part}, from);
  }
  const buffer fresh = target.kind.backend.allocate(target.bytes());
  if (part.size() < target.whole.size()) target.kind.clear(fresh.data(), target.bytes());
  copy_elements(target.kind, {fresh, part}, from);
  set_home(target, fresh);
}

bool backward_pass::is_better_apart(history& target, index_t elements) {
  constexpr index_t least_parts = 8;
  return !has_home(target) && waiting(target).elements_apart + elements <= target.whole.size() / least_parts;
}

void backward_pass::add_later(history& target, const region& part, buffer values) {
  if (!is_better_apart(target, part.size())) return add(target, part, {values, region::whole(part.shape)});
  waiting(target).apart.emplace_back(part, std::move(values));
  waiting(target).elements_apart += part.size();
}

void backward_pass::hand_on(history& target, buffer gradient) {
  if (!has_home(target)) return set_home(target, std::move(gradient));
  add(target, target.whole, {gradient, target.whole});
}

void throw_no_variable() {
  throw std::logic_error(
      "backward: this value depends on no variable that collects a gradient; make the weights el::variable, keep them "
      "alive and not frozen, and see that no stop_gradient, value() or item() cuts them off");
}

}  // namespace etl_like::detail
