// What a variable holds, and what assigning to it or to a part of it does.
#include "backward.hpp"
#include "etl_like/memory/watchers.hpp"

namespace etl_like::detail {
namespace {

// The part's gradient goes to its values, and the rest is handed on as it lies.
struct part_statement : statement {
  region part;
  buffer base, values;  // each null unless a gradient goes to it

  void run(buffer gradient, backward_pass& pass) override {
    if (control_of(values) != nullptr && pass.wants(history::of(values)))
      pass.add(history::of(values), history::of(values).whole, {gradient, part});
    if (control_of(base) == nullptr || !pass.wants(history::of(base))) return;
    clear_elements(history::of(base).kind, {gradient, part});
    pass.hand_on(history::of(base), std::move(gradient));
  }
};

}  // namespace

variable_state::variable_state(buffer own)
    : value_(std::move(own)), history_(owning(new detail::history(cell::of(value_)))) {
  ++history::of(history_).variables;
}

variable_state::variable_state(const storage_kind& kind, extents_ref shape)
    : variable_state(cell::allocate(kind, shape)) {}

variable_state::variable_state(const variable_state& other) noexcept
    : value_(other.value_), history_(other.history_), is_principal_(false) {
  ++history::of(history_).variables;
}

// The source keeps its value, so that a watcher hears of it if the source is filled again, as in std::swap.
// NOLINTNEXTLINE(performance-move-constructor-init)
variable_state::variable_state(variable_state&& other) noexcept : variable_state(std::as_const(other)) {
  is_principal_ = other.is_principal_;
}

variable_state& variable_state::operator=(const variable_state& other) noexcept {
  if (this != &other) assign(other, false);
  return *this;
}

variable_state& variable_state::operator=(variable_state&& other) noexcept {
  assign(other, other.is_principal_);
  return *this;
}

variable_state::~variable_state() { let_go(); }

void variable_state::assign(const variable_state& other, bool is_principal) noexcept {
  if (control_of(history_) == control_of(other.history_)) return;
  if (is_principal_ && is_linked(value_)) leave_storage(value_, this);
  let_go();
  const auto &old = history::of(history_), &next = history::of(other.history_);
  if (!next.is_leaf() || !next.is_unrecorded) {
    left_behind_ = {};
  } else if (gave_gradient_ && old.is_leaf() && old.variables > 0) {
    left_behind_ = history_;
    gradients_then_ = old.gradients;
  }
  is_principal_ = is_principal;
  gave_gradient_ = false;
  if (control_of(other.value_)->lost_by == this) {
    // It has come back, as in a second swap.
    return_to_storage(other.value_, this);
    other.is_principal_ = false;
    is_principal_ = true;
  }
  value_ = other.value_;
  history_ = other.history_;
  ++history::of(history_).variables;
}

void variable_state::let_go() noexcept {
  if (--history::of(history_).variables == 0 && is_watched(value_)) leave_storage(value_, control_of(value_));
}

const buffer& variable_state::value() const {
  cell::of(value_).settle();
  return value_;
}

buffer variable_state::exposed_value() const { return cell::handle_to(value()); }

const buffer& variable_state::listed_value() const {
  if (!is_leaf()) {
    throw std::logic_error(
        "parameter: this variable was computed from others, so it collects no gradient; make it under no_grad, or from "
        "el::stop_gradient(x)");
  }
  is_principal_ = true;
  cell::of(value()).expose();
  return value_;
}

bool variable_state::is_leaf() const { return history::of(history_).is_leaf(); }

void variable_state::set_requires_grad(bool wanted) const {
  if (!wanted && !is_leaf())
    throw std::logic_error("set_requires_grad: only a leaf can be frozen; cut this one off with el::stop_gradient");
  history::of(history_).is_frozen = !wanted;
}

void variable_state::retain_grad() const {
  if (!requires_gradient(history_))
    throw std::logic_error("retain_grad: this variable is frozen, or was computed only from frozen ones");
  history::of(history_).retains = true;
}

const buffer& variable_state::gradient(const char* operation) const {
  auto& own = history::of(history_);
  if (!own.is_leaf() && !own.retains) {
    throw std::logic_error(operation + std::string(": this variable was computed from others, so it collects no "
                                                   "gradient; call retain_grad() before backward, or make it under "
                                                   "no_grad. To update a leaf, write w.value() -= ..."));
  }
  return own.gradient();
}

const buffer& variable_state::gradient_for_user() const {
  if (control_of(left_behind_) != nullptr && history::of(left_behind_).gradients != gradients_then_) {
    throw std::logic_error(
        "grad: the gradient went to a copy of this variable, which an assignment has left with the old value; write "
        "w.value() -= ... to move them all, or read the copy through el::stop_gradient");
  }
  gave_gradient_ = true;
  return gradient("grad");
}

void variable_state::zero_grad() const {
  const buffer& storage = gradient("zero_grad");
  auto& own = history::of(history_);
  const std::lock_guard lock(own.mutex);
  own.kind.clear(storage.data(), own.bytes());
  control_of(storage)->is_cleared = true;
}

// A leaf that was never asked for a gradient, and came from a formula or has no copy, is no weight but a stray loss.
void variable_state::backward(buffer incoming) const {
  auto& own = history::of(history_);
  if (own.is_leaf() && own.is_unrecorded && !is_watched(value_))
    throw std::logic_error("backward: this variable was computed under no_grad, so nothing was recorded");
  if (own.is_leaf() && (own.is_frozen || ((own.is_from_formula || own.variables == 1) && !own.has_gradient_storage())))
    throw_no_variable();
  cell::of(value()).require_as_recorded();
  backward_pass pass;
  own.is_leaf() ? pass.add(own, own.whole, {incoming, own.whole}) : pass.run_from(history_, std::move(incoming), 0);
}

void variable_state::mark_computed(bool from_variables) const {
  (from_variables ? history::of(history_).is_unrecorded : history::of(history_).is_from_formula) = true;
}

void variable_state::refuse_lost_update() const {
  if (is_principal_ || !gave_gradient_ || !is_leaf() || history::of(history_).variables == 1) return;
  throw std::logic_error(
      "assign: this step would move one copy of a variable, and not the others; write p.value() -= ... to move them "
      "all, or make p from x.value() to give it a value of its own");
}

variable_state variable_state::with_part(const untyped_reindexing& part, const variable_state& values,
                                         bool values_vary) const {
  refuse_lost_update();
  auto made_by = std::make_unique<part_statement>();
  made_by->part = history::of(history_).whole.reindexed(part);
  variable_state result(cell::patched(value(), made_by->part, values.value()));
  lineage sources;
  if (sources.add(is_recording() ? history_ : buffer(), value_)) made_by->base = history_;
  if (values_vary &&
      sources.add(values.is_leaf() && requires_gradient(values.history_) ? buffer() : values.history_, values.value_))
    made_by->values = values.history_;
  sources.finish(result.history_, result.value_, std::move(made_by));
  return result;
}

}  // namespace etl_like::detail
