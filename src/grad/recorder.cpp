// Records a formula: which gradients it has, and which values the forward pass must keep for them.
#include <algorithm>

#include "formula_statement.hpp"

namespace etl_like::detail {

void push_slot(program& p, const buffer& handle) {
  const slot& own = unboxed<slot>(handle);
  own.push_view ? own.push_view(p) : own.part.push(p, own.value->storage, own.element_bytes);
}

buffer reindexed_slot(buffer source, const untyped_reindexing& view) {
  const auto copy = [](const auto& numbers) { return std::vector(numbers.begin(), numbers.end()); };
  slot own{copy(view.shape)};
  own.push_view = [source = std::move(source), start = copy(view.start), shape = own.shape, step = copy(view.step),
                   axes = copy(view.source)](program& p) {
    push_slot(p, source);
    p.reindex(p.pending() - 1, start, shape, axes, step);
  };
  return boxed(std::move(own));
}

buffer reshaped_slot(buffer source, extents_ref shape) {
  slot own{{shape.begin(), shape.end()}};
  own.push_view = [source = std::move(source), to = own.shape](program& p) {
    const extents_ref from = unboxed<slot>(source).shape;
    push_slot(p, source);
    if (p.reshape(p.pending() - 1, from, to)) return;
    p.close_copy(from);
    p.reshape(p.pending() - 1, from, to);
  };
  return boxed(std::move(own));
}

struct recorder::state {
  // A slot's value is either a cell, or what `push` pushes, which is stored densely in the shape `stored`.
  struct offer {
    buffer slot, cell;
    std::function<void(program&)> push{};
    std::vector<index_t> stored{};
  };

  const variable_state& result;
  signature& statement;
  std::shared_ptr<recipe> made = std::make_shared<recipe>();
  lineage sources{0};
  std::vector<offer> offers{};
  std::vector<buffer> held{};

  buffer add(offer added, const region& part, int element_bytes) {
    added.slot = boxed(slot{part.shape, part, element_bytes});
    return offers.emplace_back(std::move(added)).slot;
  }
};

recorder::recorder(const variable_state& result, signature& statement) : state_(new state{result, statement}) {
  const history& own = history::of(result.history());
  state_->made->incoming = boxed(slot{own.whole.shape, own.whole, own.kind.element_bytes()});
}

recorder::~recorder() = default;

const buffer& recorder::incoming() const { return state_->made->incoming; }

buffer recorder::slot_for(const buffer& value) {
  const cell& own = cell::of(value);
  return state_->add({{}, value}, region::whole(own.shape), own.kind.element_bytes());
}

// Elements that repeat, as those of a sliding window do, are kept as the span of memory that they lie in.
buffer recorder::slot_for(const void* data, extents_ref shape, extents_ref strides, int element_bytes) {
  region read{0, {shape.begin(), shape.end()}, {strides.begin(), strides.end()}};
  index_t below = 0, span = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] == 0) read.shape[axis] = std::min<index_t>(shape[axis], 1);
    const index_t reach = std::max<index_t>(shape[axis] - 1, 0) * strides[axis];
    below -= std::min<index_t>(reach, 0);
    span += std::abs(reach);
  }
  region part = region::whole(read.shape);
  if (span < read.size()) {
    part = std::exchange(read, {-below, {span}, {1}});
    part.offset = below;
  }
  const auto push = [=](program& p) {
    p.push_memory(to_pointer(as_address(data) + read.offset * element_bytes), element_bytes, read.shape, read.strides);
  };
  return state_->add({{}, {}, push, read.shape}, part, element_bytes);
}

buffer recorder::slot_for(const void* node, void (*bind)(program&, const void*), extents_ref shape, int element_bytes) {
  const region part = region::whole(shape);
  return state_->add({{}, {}, [=](program& p) { bind(p, node); }, part.shape}, part, element_bytes);
}

const void* recorder::hold(buffer node) { return state_->held.emplace_back(std::move(node)).data(); }

void recorder::add_gradient(const buffer& source, const buffer& value, buffer terms, bind_total bind) {
  state_->made->differentiated.push_back(state_->statement.place_of(value, &source));
  if (state_->sources.add(source, value))
    state_->made->gradients.emplace_back(piece{std::move(terms), bind, history::of(source).whole});
}

void recorder::finish(program& forward, void (*compile)(program&)) {
  const buffer& result = state_->result.value();
  auto backward = std::make_unique<formula_statement>(state_->made);
  inline_vector<memory_span, 8> written(1, cell::of(result).memory());
  forward.outputs_are_independent = true;
  for (const state::offer& own : state_->offers) {
    if (control_of(own.slot)->owners == 1) continue;
    if (!own.push) {
      const bool is_result = control_of(own.cell) == control_of(result);
      state_->made->values.push_back(
          {own.slot, is_result ? recipe::the_result : state_->statement.place_of(own.cell, nullptr), 0});
      backward->variables.push_back(cell::of(own.cell).keep());
      continue;
    }
    const int size = unboxed<slot>(own.slot).element_bytes;
    const auto bytes =
        static_cast<std::size_t>(checked_count("variable", own.stored, static_cast<std::size_t>(size)) * size);
    const snapshot& copy = *backward->variables.emplace_back(
        std::make_shared<snapshot>(snapshot{forward.get_tiler().allocate(bytes), bytes}));
    state_->made->values.push_back({own.slot, recipe::a_copy, bytes});
    written.push_back(copy.memory());
    own.push(forward);
    region::whole(own.stored).store(forward, copy.storage, size);
  }
  state_->made->compile = compile;
  state_->sources.finish(state_->result.history(), result, std::move(backward));
  if (!state_->statement.is_worth_keeping_) return run(forward);
  state_->statement.run_and_keep(forward, {written.begin(), written.end()}, state_->made);
}

}  // namespace etl_like::detail
