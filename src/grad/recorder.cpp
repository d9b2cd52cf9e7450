// Records statements.
#include <functional>
#include <numeric>

#include "history.hpp"

namespace etl_like::detail {

std::vector<index_t> strides_for(extents_ref shape) {
  std::vector<index_t> strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), index_t{1}, std::multiplies<>());
  return strides;
}

void store_operand(program& p, const buffer& to, extents_ref shape, int element_bytes) {
  p.close_output(p.get_tiler().copy_type(element_bytes), nullptr, to.data(), shape, strides_for(shape));
}

history::history(const cell& value) : kind(value.kind), shape(value.shape), element_bytes(value.element_bytes) {
  dispose = [](chained_block* self) noexcept { delete static_cast<history*>(self); };
}

variable_state variable_state::allocate(const storage_kind& kind, extents_ref shape, int element_bytes) {
  buffer elements = cell::allocate(kind, shape, element_bytes);
  buffer past(new detail::history(cell::of(elements)));
  return {std::move(elements), std::move(past), boxed(false)};
}

void variable_state::expose() const {
  if (value.block() != nullptr) cell::of(value).expose();
}

bool& is_recording() {
  thread_local constinit bool on = true;
  return on;
}

void push_slot(program& p, const buffer& handle) {
  const slot& own = unboxed<slot>(handle);
  p.push_memory(own.value->storage.data(), own.element_bytes, own.shape, strides_for(own.shape));
}

void throw_hidden_variables() {
  throw std::logic_error(
      "variable: a `formula` in this statement was made from variables, and would hide their gradients; make it a "
      "variable or `auto`, or wrap it in stop_gradient");
}

struct recorder::state {
  // Either a cell or a node.
  struct offer {
    buffer slot, cell;
    const void* node = nullptr;
    void (*bind)(program&, const void*) = nullptr;
  };

  history& result;
  std::unique_ptr<statement> backward = std::make_unique<statement>();
  std::vector<offer> offers{};
};

recorder::recorder(const variable_state& result) : state_(new state{history::of(result.history)}) {
  state_->backward->incoming = boxed(slot{state_->result.shape, state_->result.element_bytes});
}

recorder::~recorder() = default;

const buffer& recorder::incoming() const { return state_->backward->incoming; }

buffer recorder::slot_for(const buffer& value) {
  const cell& own = cell::of(value);
  return state_->offers.emplace_back(state::offer{boxed(slot{own.shape, own.element_bytes}), value}).slot;
}

buffer recorder::slot_for(const void* node, void (*bind)(program&, const void*), extents_ref shape, int element_bytes) {
  return state_->offers
      .emplace_back(state::offer{boxed(slot{{shape.begin(), shape.end()}, element_bytes}), {}, node, bind})
      .slot;
}

void recorder::add_gradient(const buffer& history, buffer terms, bind_total bind) {
  state_->backward->gradients.push_back({history, std::move(terms), bind});
}

void recorder::finish(program& forward, void (*compile)(program&)) {
  for (const state::offer& own : state_->offers) {
    if (own.slot.block()->owners == 1) continue;
    slot& needed = unboxed<slot>(own.slot);
    if (own.node == nullptr) {
      needed.value = state_->backward->variables.emplace_back(cell::of(own.cell).keep());
      continue;
    }
    const auto size = static_cast<std::size_t>(needed.element_bytes);
    const std::size_t bytes = static_cast<std::size_t>(checked_count("variable", needed.shape, size)) * size;
    needed.value = std::make_shared<snapshot>(snapshot{forward.get_tiler().allocate(bytes), bytes});
    own.bind(forward, own.node);
    store_operand(forward, needed.value->storage, needed.shape, needed.element_bytes);
  }
  static std::atomic<std::uint64_t> statements{0};
  state_->backward->compile = compile;
  state_->result.sequence = ++statements;
  state_->result.made_by = std::move(state_->backward);
}

}  // namespace etl_like::detail
