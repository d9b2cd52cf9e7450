// The optimisers' settings, and what a step of each does to one element.
#pragma once

#include <cmath>

#include "etl_like/nn/gpu_gradients.hpp"
#include "etl_like/nn/operands.hpp"

namespace etl_like::nn {

/// The settings of `sgd`.
struct sgd_options {
  double lr = 1e-3;         ///< The learning rate.
  double momentum = 0;      ///< The share of the last velocity that is kept.
  double weight_decay = 0;  ///< The share of the value that is added to the gradient.
  bool nesterov = false;    ///< Whether to look one step of momentum ahead.
};

/// The settings of `adam`.
struct adam_options {
  double lr = 1e-3;         ///< The learning rate.
  double beta1 = 0.9;       ///< The decay of the gradient's mean.
  double beta2 = 0.999;     ///< The decay of its mean square.
  double eps = 1e-8;        ///< Added to the root of that.
  double weight_decay = 0;  ///< The share of the value that is added to the gradient.
};

/// The settings of `adamw`.
struct adamw_options {
  double lr = 1e-3;            ///< The learning rate.
  double beta1 = 0.9;          ///< The decay of the gradient's mean.
  double beta2 = 0.999;        ///< The decay of its mean square.
  double eps = 1e-8;           ///< Added to the root of that.
  double weight_decay = 0.01;  ///< Times `lr`, the share of the value that each step takes off.
};

}  // namespace etl_like::nn

namespace etl_like::detail {

// Settings in which one that is not given is the first group's.
struct sgd_changes {
  std::optional<double> lr{}, momentum{}, weight_decay{};
  std::optional<bool> nesterov{};
};
struct adam_changes {
  std::optional<double> lr{}, beta1{}, beta2{}, eps{}, weight_decay{};
};

inline namespace ETL_LIKE_ISA {

// A rule has the names of what it keeps for each element, as PyTorch has them. `each_setting(visit, settings...)` calls
// visit(name, limit, setting...). Its call takes numbers or lanes of them.
template <class T>
class sgd_rule {
 public:
  using options = nn::sgd_options;
  using changes = sgd_changes;
  static constexpr const char* name = "sgd";
  static constexpr bool counts_steps = false;
  static constexpr int kept_count = 1;
  static constexpr const char* kept_names[] = {"momentum_buffer"};

  static void each_setting(const auto& visit, auto&... own) {
    visit("lr", HUGE_VAL, own.lr...);
    visit("momentum", HUGE_VAL, own.momentum...);
    visit("weight_decay", HUGE_VAL, own.weight_decay...);
    visit("nesterov", 1, own.nesterov...);
  }

  ETL_LIKE_FN sgd_rule(const options& given, index_t)
      : lr_(static_cast<T>(given.lr)),
        momentum_(static_cast<T>(given.momentum)),
        decay_(static_cast<T>(given.weight_decay)),
        nesterov_(given.nesterov) {}

  // A factor of 0 switches its term off, even where that is infinite.
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE void operator()(L& value, L grad, L* velocity) const {
    if (decay_ != 0) grad = grad + L(decay_) * value;
    *velocity = momentum_ != 0 ? L(momentum_) * *velocity + grad : grad;
    if (lr_ != 0) value = value - L(lr_) * (nesterov_ && momentum_ != 0 ? grad + L(momentum_) * *velocity : *velocity);
  }

 private:
  T lr_, momentum_, decay_;
  bool nesterov_;
};

template <class T, class Options>
class adam_rule {
  static constexpr bool decays_values = std::same_as<Options, nn::adamw_options>;

 public:
  using options = Options;
  using changes = adam_changes;
  static constexpr const char* name = decays_values ? "adamw" : "adam";
  static constexpr bool counts_steps = true;
  static constexpr int kept_count = 2;
  static constexpr const char* kept_names[] = {"exp_avg", "exp_avg_sq"};

  static void each_setting(const auto& visit, auto&... own) {
    visit("lr", HUGE_VAL, own.lr...);
    visit("beta1", std::nextafter(1., 0.), own.beta1...);
    visit("beta2", std::nextafter(1., 0.), own.beta2...);
    visit("eps", HUGE_VAL, own.eps...);
    visit("weight_decay", HUGE_VAL, own.weight_decay...);
  }

  ETL_LIKE_FN adam_rule(const options& given, index_t step)
      : rate_(static_cast<T>(given.lr / (1 - std::pow(given.beta1, static_cast<double>(step))))),
        unbias_(static_cast<T>(1 / std::sqrt(1 - std::pow(given.beta2, static_cast<double>(step))))),
        eps_(static_cast<T>(given.eps)),
        decay_(static_cast<T>(decays_values ? 1 - given.lr * given.weight_decay : given.weight_decay)),
        old_{static_cast<T>(given.beta1), static_cast<T>(given.beta2)},
        fresh_{static_cast<T>(1 - given.beta1), static_cast<T>(1 - given.beta2)} {}

  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE void operator()(L& value, L grad, L* moments) const {
    if constexpr (decays_values) {
      value = value * L(decay_);
    } else if (decay_ != 0) {
      grad = grad + L(decay_) * value;
    }
    moments[0] = L(old_[0]) * moments[0] + L(fresh_[0]) * grad;
    // The small factor comes first, since the square alone may overflow.
    moments[1] = L(old_[1]) * moments[1] + (L(fresh_[1]) * grad) * grad;
    value = value - simd::divide(L(rate_) * moments[0], simd::sqrt(moments[1]) * L(unbias_) + L(eps_));
  }

 private:
  T rate_, unbias_, eps_, decay_, old_[2], fresh_[2];
};

// One parameter's step. It is no formula, since planning one allocates, and a step must not stop half done.
template <class T, class Rule>
struct step_body {
  Rule rule;
  T* value;
  const T* grad;
  T* kept[Rule::kept_count];
  index_t size;

  ETL_LIKE_FN void run(index_t first, index_t step) const {
    for (index_t place = first; place < size; place += step) {
      T own[Rule::kept_count];
      for (int k = 0; k < Rule::kept_count; ++k) own[k] = kept[k][place];
      rule(value[place], grad[place], own);
      for (int k = 0; k < Rule::kept_count; ++k) kept[k][place] = own[k];
    }
  }
};

// On a GPU, the step of a parameter that seems unused, or once did. Whether a kernel wrote its gradient is known only
// there, so the steps that the host did not see are counted there too.
template <class T, class Rule>
struct unsure_step {
  step_body<T, Rule> body;
  typename Rule::options options;
  index_t size, seen_steps;
  index_t* unseen_steps;
  bool seems_unused;
  const int* is_used = nullptr;

  ETL_LIKE_FN void run(index_t first, index_t step) const {
    if (seems_unused && *is_used == 0) return;
    step_body<T, Rule> own = body;
    if (*unseen_steps != 0) own.rule = Rule(options, seen_steps + *unseen_steps + 1);
    own.run(first, step);
  }
};

struct unseen_step_count {
  index_t* unseen_steps;
  const int* is_used;
  index_t size = 1;

  ETL_LIKE_FN void run(index_t first, index_t) const {
    if (first == 0) *unseen_steps += *is_used;
  }
};

template <class Space, class T, class Rule>
void take_unsure_steps(std::vector<unsure_step<T, Rule>>& steps) {
  if (steps.empty()) return;
  const auto flags = allocate_view<int, Space>("step", shape_t<1>{std::ssize(steps)});
  device::gradient_list<T> doubted;
  std::vector<unseen_step_count> counts;
  for (auto& own : steps) {
    if (!own.seems_unused) continue;
    own.is_used = flags.data() + counts.size();
    doubted.arrays.push_back({const_cast<T*>(own.body.grad), own.size});
    counts.push_back({own.unseen_steps, own.is_used});
  }
  doubted.find_used(flags.data());
  backend<Space>::each_array(steps);
  backend<Space>::each_array(counts);
}

template <class T, class Rule>
void step_on_host(step_body<T, Rule> body, index_t place, index_t end) {
  if constexpr (constexpr int width = loop_widths<sizeof(T)>::in_register; width > 1) {
    for (; place + width <= end; place += width) {
      const auto load = [&](const T* from) {
        return simd::load<T, width>(reinterpret_cast<const std::byte*>(from + place));
      };
      const auto store = [&](T* to, auto lanes) { simd::store<T>(reinterpret_cast<std::byte*>(to + place), lanes); };
      auto value = load(body.value);
      decltype(value) own[Rule::kept_count];
      for (int k = 0; k < Rule::kept_count; ++k) own[k] = load(body.kept[k]);
      body.rule(value, load(body.grad), own);
      store(body.value, value);
      for (int k = 0; k < Rule::kept_count; ++k) store(body.kept[k], own[k]);
    }
  }
  body.size = end;
  body.run(place, 1);
}

template <class Space, class T, class Rule>
void take_steps(const std::vector<step_body<T, Rule>>& bodies) {
  if constexpr (Space::is_host) {
    constexpr index_t piece = 1 << 14, least_shared = 2 * piece;
    std::vector<std::pair<const step_body<T, Rule>*, index_t>> starts;
    index_t elements = 0;
    for (const auto& body : bodies) {
      for (index_t start = 0; start < body.size; start += piece) starts.emplace_back(&body, start);
      elements += body.size;
    }
    const auto run = [&](index_t begin, index_t end) {
      for (const auto& [body, start] : std::span(starts).subspan(begin, end - begin))
        step_on_host(*body, start, std::min(start + piece, body->size));
    };
    elements < least_shared ? run(0, std::ssize(starts)) : cpu::parallel_for(std::ssize(starts), run);
  } else {
    backend<Space>::each_array(bodies);
  }
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like::detail
