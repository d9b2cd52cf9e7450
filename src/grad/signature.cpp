// Finds the recipe of a statement that this thread has recorded before, and follows it.
#include "../plan/thread_cache.hpp"
#include "formula_statement.hpp"

namespace etl_like::detail {
namespace {

constexpr index_t bytes_of_a_recipe = 16 << 10;  // roughly
using recipe_cache = thread_cache<recipe, 512 * bytes_of_a_recipe>;

}  // namespace

void signature::add_words(extents_ref words) {
  for (const index_t word : words) words_.push_back(word);
}

void signature::add_view(const untyped_reindexing& view) {
  for (const extents_ref words : {view.start, view.shape, view.step}) add_words(words);
  for (const int axis : view.source) words_.push_back(axis);
}

// Which operands are the same decides which nodes are.
void signature::add_memory(const void* data, int element_bytes, extents_ref shape, extents_ref strides) {
  memory_span own{as_address(data), as_address(data) + element_bytes};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? own.low : own.high) += strides[axis] * (shape[axis] - 1) * element_bytes;
    words_.push_back(shape[axis]);
    words_.push_back(strides[axis]);
  }
  if (std::ranges::count(shape, 0) > 0) own = {as_address(data), as_address(data)};
  words_.push_back(data == nullptr ? -1 : std::ranges::find(memory_, own.low, &memory_span::low) - memory_.begin());
  memory_.push_back(own);
  variables_.push_back({});
}

void signature::mark_as_variable(const buffer& history, const buffer& cell) {
  variables_.back() = {&history, &cell};
  words_.push_back(place_of(cell, &history));
  words_.push_back(control_of(history) == nullptr ? 0 : requires_gradient(history) ? 1 : 2);
}

int signature::place_of(const buffer& cell, const buffer* history) const {
  const auto matches = [&](const variable_read& own) {
    return own.cell != nullptr && control_of(*own.cell) == control_of(cell) &&
           (history == nullptr || control_of(*own.history) == control_of(*history));
  };
  return static_cast<int>(std::ranges::find_if(variables_, matches) - variables_.begin());
}

bool signature::record_again(const variable_state& result) {
  recipe_cache* const cache = recipe_cache::of_this_thread();
  if (cache == nullptr) return false;
  const cache_key key({words_.begin(), words_.end()});
  std::shared_ptr<recipe> known = cache->find(key);
  if (known == nullptr) {
    // One whose constants change from call to call would only fill the cache.
    thread_local constinit std::array<std::uint64_t, 1024> seen{};
    is_worth_keeping_ = std::exchange(seen[key.hash % seen.size()], key.hash) == key.hash;
    return false;
  }
  is_worth_keeping_ = true;
  const recipe& how = *known;
  auto made_by = std::make_unique<formula_statement>(std::move(known));
  lineage sources(how.gradients.size());
  for (const int operand : how.differentiated) sources.add(*variables_[operand].history, *variables_[operand].cell);
  const int operands = memory_.size();
  memory_.push_back(cell::of(result.value()).memory());
  made_by->variables.reserve(how.values.size());
  for (const recipe::kept_value& own : how.values) {
    if (own.from == recipe::a_copy) {
      const buffer copy = history::of(result.history()).kind.backend.allocate(own.bytes);
      memory_.push_back(
          made_by->variables.emplace_back(std::make_shared<snapshot>(snapshot{copy, own.bytes}))->memory());
    } else {
      const buffer& value = own.from == recipe::the_result ? result.value() : *variables_[own.from].cell;
      made_by->variables.push_back(cell::of(value).keep());
    }
  }
  const bool has_run = how.forward && how.forward->run({memory_.begin(), memory_.end()});
  memory_.truncate(operands);
  if (has_run) sources.finish(result.history(), result.value(), std::move(made_by));
  return has_run;
}

void signature::run_and_keep(program& forward, std::span<const memory_span> written, std::shared_ptr<recipe> made) {
  memory_.append(written.data(), static_cast<int>(written.size()));
  made->forward = replay::run_first(forward, {memory_.begin(), memory_.end()});
  if (recipe_cache* const cache = recipe_cache::of_this_thread(); cache != nullptr && made->forward)
    cache->keep(cache_key({words_.begin(), words_.end()}), std::move(made), bytes_of_a_recipe);
}

}  // namespace etl_like::detail
