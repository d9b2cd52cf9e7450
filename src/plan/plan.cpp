// Records a plan while it first runs.
#include "plan.hpp"

namespace etl_like::detail {

location locator::operator()(index_t address) const {
  auto found = by_low_.upper_bound(address);
  if (found == by_low_.begin() || address >= (--found)->second.high) return {0, address};
  return {found->second.base, address - found->first};
}

first_run::first_run(bindings& bound, std::span<const stretch> memory, index_t most_bytes)
    : bound_(bound),
      first_stored_(bound.bases.size()),
      most_bytes_(most_bytes),
      kept_(most_bytes > 0 ? std::make_shared<plan>() : nullptr) {
  for (const stretch& own : memory) locations_.add(own);
}

void first_run::perform(plan::action next, index_t bytes) {
  constexpr index_t bytes_of_an_action = 128;
  if (kept_ != nullptr && (kept_->bytes += bytes + bytes_of_an_action) > most_bytes_) keep_nothing();
  (kept_ != nullptr ? kept_->actions.emplace_back(std::move(next)) : next)(bound_);
}

index_t first_run::allocate(const tiler& backend, index_t bytes) {
  perform([&backend, bytes](bindings& now) {
    const buffer& added = now.stored.emplace_back(backend.allocate(static_cast<std::size_t>(bytes)));
    now.bases.push_back(as_address(added.data()));
  });
  const index_t address = bound_.bases.back();
  locations_.add({{address, address + bytes}, bound_.bases.size() - 1});
  return address;
}

void first_run::release(index_t address) {
  const auto place = static_cast<std::size_t>(locations_(address).base - first_stored_);
  locations_.remove(address);
  perform([place](bindings& now) { now.stored[place] = {}; });
}

}  // namespace etl_like::detail
