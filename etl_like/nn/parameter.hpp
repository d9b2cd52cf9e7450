// What an optimiser trains, and the clipping of its gradients.
#pragma once

#include <cmath>
#include <memory>
#include <set>
#include <vector>

#include "etl_like/grad/variable.hpp"
#include "etl_like/nn/gpu_gradients.hpp"
#include "etl_like/nn/operands.hpp"

namespace etl_like::nn {

/// A tensor or variable to train and its gradient, as flat views, so that one kernel serves every rank.
///
/// A tensor stays linked when it is moved, or assigned anything of its shape. A variable stays linked until it is
/// assigned to; write through its `value()`. Once a link is lost, `step` and clipping throw `std::logic_error`.
template <std::floating_point T, class Space = host>
class parameter {
 public:
  view<T, 1, Space> value;  ///< The elements.
  view<T, 1, Space> grad;   ///< Their gradient's.

  /// Throws `shape_error` unless the two have one shape.
  template <int Rank>
  parameter(tensor<T, Rank, Space>& trained, tensor<T, Rank, Space>& gradient)
      : value(watch(trained)), grad(watch(gradient)) {
    detail::require_shape("parameter", "the gradient", gradient.shape(), trained.shape());
  }

  /// A leaf and the gradient that it collects. Throws `std::logic_error` for any other variable.
  template <int Rank>
  parameter(const variable<T, Rank, Space>& leaf) : parameter(detail::variable_access::state_of(leaf), leaf.size()) {}

  parameter(const parameter&) = default;  ///< Lists the same elements.
  ~parameter() = default;

  /// Lists the other's elements, and writes none.
  parameter& operator=(parameter other) noexcept {
    std::destroy_at(this);
    return *std::construct_at(this, other);
  }

  /// False while it is a frozen variable.
  bool requires_grad() const { return control_of(history_) == nullptr || detail::requires_gradient(history_); }

 private:
  parameter(const detail::variable_state& leaf, index_t size)
      : value(watch(leaf.listed_value(), size)),
        grad(watch(leaf.gradient("parameter"), size)),
        history_(leaf.history()) {}

  static view<T, 1, Space> watch(const buffer& storage, index_t size) {
    return {static_cast<T*>(storage.data()), {size}, {1}, watcher_of(storage)};
  }
  template <int Rank>
  static view<T, 1, Space> watch(tensor<T, Rank, Space>& t) {
    if (t.data() == nullptr) t = tensor<T, Rank, Space>(t.shape());
    return watch(t.owner(), t.size());
  }

  buffer history_;
};

}  // namespace etl_like::nn

namespace etl_like::detail {

[[noreturn]] void throw_lost_parameter(const char* operation, std::size_t place, const char* part);
bool has_nonzero_bytes(const void* data, std::size_t bytes);

template <class Parameters>
void require_linked(const char* operation, const Parameters& parameters) {
  std::size_t place = 0;
  for (const auto& p : parameters) {
    if (has_lost_its_tensor(p.value.owner())) throw_lost_parameter(operation, place, "value");
    if (has_lost_its_tensor(p.grad.owner())) throw_lost_parameter(operation, place, "gradient");
    ++place;
  }
}

// Tied weights may be listed by each layer that uses them.
template <class Parameters>
Parameters without_repeats(const Parameters& parameters) {
  Parameters distinct;
  std::set<std::pair<const void*, const void*>> seen;
  for (const auto& p : parameters) {
    if (seen.emplace(p.value.data(), p.grad.data()).second) distinct.push_back(p);
  }
  return distinct;
}

template <class T, class Space>
void clear_gradients(const std::vector<nn::parameter<T, Space>>& parameters) {
  [[maybe_unused]] device::gradient_list<T> list;
  for (const auto& p : parameters) {
    control_block& storage = watched_by(p.grad.owner());
    if (p.requires_grad() || !storage.is_cleared) {
      if constexpr (Space::is_host) {
        Space::clear(p.grad.data(), static_cast<std::size_t>(p.grad.size()) * sizeof(T));
      } else {
        list.arrays.push_back({p.grad.data(), p.grad.size()});
      }
    }
    mark_cleared(storage);
  }
  if constexpr (!Space::is_host) list.clear();
}

// Whether the library has written no gradient since zero_grad. A loop or a kernel may have written one unseen.
template <class T, class Space>
bool seems_unused(const nn::parameter<T, Space>& p) {
  return watched_by(p.grad.owner()).is_cleared;
}

inline namespace ETL_LIKE_ISA {

// Whether it is not frozen, and has had a gradient since zero_grad. On a GPU, only a kernel can rule that out.
template <class T, class Space>
bool may_be_due(const nn::parameter<T, Space>& p) {
  return p.requires_grad() && (!Space::is_host || !seems_unused(p) ||
                               has_nonzero_bytes(p.grad.data(), static_cast<std::size_t>(p.grad.size()) * sizeof(T)));
}

template <class T, class Space>
std::vector<nn::parameter<T, Space>> due_parameters(const char* operation,
                                                    const std::vector<nn::parameter<T, Space>>& parameters) {
  require_linked(operation, parameters);
  auto due = without_repeats(parameters);
  std::erase_if(due, [](const auto& p) { return !may_be_due(p); });
  return due;
}

template <class T, class Space>
device::gradient_list<T> gradients_to_clip(const std::vector<nn::parameter<T, Space>>& due) {
  device::gradient_list<T> list;
  for (const auto& p : due) {
    list.arrays.push_back({p.grad.data(), p.grad.size(), seems_unused(p)});
    if (!seems_unused(p)) will_write(p.grad.owner());
  }
  return list;
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like::detail

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// Scales all the gradients alike, so that their joint norm is at most `max_norm`. Returns the norm before that: a `T`,
/// or on a GPU a tensor of rank 0, so that the host waits only if it reads that.
template <class T, class Space>
auto clip_grad_norm(const std::vector<parameter<T, Space>>& parameters, double max_norm) {
  detail::require_within("clip_grad_norm", "max_norm", max_norm, 0, HUGE_VAL);
  const auto due = detail::due_parameters("clip_grad_norm", parameters);
  if constexpr (Space::is_host) {
    tensor<double, 1> norms(std::ssize(due));
    for (index_t i = 0; const auto& p : due) norms(i++) = norm(cast<double>(p.grad));
    const double total = norm(norms);
    const double scale = max_norm / (total + 1e-6);
    if (!(scale >= 1)) {
      for (const auto& p : due) p.grad *= scale;
    }
    return static_cast<T>(total);
  } else {
    tensor<T, 0, Space> total;
    detail::gradients_to_clip(due).clip_norm(max_norm, total.data());
    return total;
  }
}

/// Clips each element of the gradients to [-limit, limit].
template <class T, class Space>
void clip_grad_value(const std::vector<parameter<T, Space>>& parameters, double limit) {
  detail::require_within("clip_grad_value", "limit", limit, 0, HUGE_VAL);
  const auto due = detail::due_parameters("clip_grad_value", parameters);
  if constexpr (Space::is_host) {
    for (const auto& p : due) p.grad = clip(p.grad, -limit, limit);
  } else {
    detail::gradients_to_clip(due).clip_values(static_cast<T>(limit));
  }
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
