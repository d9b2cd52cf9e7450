// Optimisers, over groups of parameters.
#pragma once

#include <deque>
#include <string>

#include "etl_like/nn/parameter.hpp"
#include "etl_like/nn/step_rules.hpp"

namespace etl_like::detail {

struct optimizer_access;

// Tells a checkpoint where its optimiser is. That is the object that was listed, whatever is assigned to it, or else
// the one that it was moved into. A copy is another optimiser.
class anchor {
 public:
  anchor() = default;
  anchor(const anchor&) {}
  // NOLINTNEXTLINE(performance-move-constructor-init): the source needs it if it is assigned to again
  anchor(anchor&& other) noexcept : place_(other.place_) { other.hand_to(this); }
  anchor& operator=(const anchor&) {  // NOLINT(bugprone-unhandled-self-assignment): it copies nothing
    *place_ = this;
    return *this;
  }
  anchor& operator=(anchor&& other) noexcept {
    other.hand_to(nullptr);
    *place_ = this;
    return *this;
  }
  ~anchor() { hand_to(nullptr); }

 private:
  friend struct optimizer_access;

  void hand_to(anchor* next) const {
    if (*place_ == this) *place_ = next;
  }

  std::shared_ptr<anchor*> place_ = std::make_shared<anchor*>(this);
};

[[noreturn]] void throw_grouped_twice(const char* operation, std::size_t place);

}  // namespace etl_like::detail

namespace etl_like::nn {

/// Parameters that are stepped with the same settings.
template <class Options, std::floating_point T, class Space = host>
class parameter_group {
 public:
  Options options;  ///< They may change between steps.

  /// One that was listed twice is here once.
  const std::vector<parameter<T, Space>>& parameters() const { return parameters_; }

 private:
  friend struct detail::optimizer_access;

  struct memory {
    index_t steps = 0;
    std::vector<tensor<T, 1, Space>> kept{};                  // empty until it is needed
    std::optional<tensor<index_t, 0, Space>> unseen_steps{};  // see unsure_step
  };

  parameter_group(const std::vector<parameter<T, Space>>& trained, const Options& settings)
      : options(settings), parameters_(detail::without_repeats(trained)), memories_(parameters_.size()) {}

  std::vector<parameter<T, Space>> parameters_;
  std::vector<memory> memories_;
};

}  // namespace etl_like::nn

namespace etl_like::detail {

struct optimizer_access {
  template <class Group>
  static Group make_group(const auto& parameters, const auto& options) {
    return Group(parameters, options);
  }

  // What a group keeps for a parameter, which starts as zeros.
  static auto& memory_of(auto& group, std::size_t place, int count) {
    auto& own = group.memories_[place];
    while (std::ssize(own.kept) < count) own.kept.emplace_back(group.parameters_[place].value.size());
    return own;
  }

  // The same with all of its steps counted on the host, which may wait for a GPU.
  static auto& settled_memory_of(auto& group, std::size_t place, int count) {
    auto& own = memory_of(group, place, count);
    if (own.unseen_steps) own.steps += own.unseen_steps->item();
    own.unseen_steps.reset();
    return own;
  }

  // A function that gives the optimiser, or null once it has gone.
  template <class Optimizer>
  static auto finder(Optimizer& optimizer) {
    return [place = optimizer.place_] { return static_cast<Optimizer*>(*place); };
  }

  static index_t& steps_of(auto& optimizer) { return optimizer.steps_; }
};

}  // namespace etl_like::detail

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// The members of `sgd`, `adam` and `adamw`. It is its own first group, whose `options` it therefore has.
template <class Rule, std::floating_point T, class Space>
class basic_optimizer : public parameter_group<typename Rule::options, T, Space>, public detail::anchor {
  using access = detail::optimizer_access;
  using settings = typename Rule::options;
  using list = std::vector<parameter<T, Space>>;

 public:
  using group_type = parameter_group<settings, T, Space>;  ///< What `group` gives.
  /// @cond
  using rule = Rule;
  /// @endcond

  /// Starts with no history.
  explicit basic_optimizer(const list& trained, const settings& given = {})
      : group_type(access::make_group<group_type>(trained, given)) {}

  /// Adds parameters with settings of their own, as in `{.weight_decay = 0}`; the others are the first group's. Throws
  /// `std::invalid_argument` if one of them is in another group.
  void add_group(const list& trained, const typename Rule::changes& changes = {}) {
    settings given = this->options;
    Rule::each_setting([](const char*, double, auto& own, const auto& change) { own = change.value_or(own); }, given,
                       changes);
    add_group(trained, given);
  }

  /// The same with all of the settings.
  template <std::same_as<settings> Settings>
  void add_group(const list& trained, const Settings& given) {
    std::set<const void*> known;
    for (std::size_t number = 0; number < group_count(); ++number) {
      for (const auto& p : group(number).parameters()) known.insert(p.value.data());
    }
    for (std::size_t place = 0; place < trained.size(); ++place) {
      if (known.contains(trained[place].value.data())) detail::throw_grouped_twice(Rule::name, place);
    }
    later_.push_back(access::make_group<group_type>(trained, given));
  }

  std::size_t group_count() const { return 1 + later_.size(); }  ///< The first group counts.

  /// Groups are numbered as they were added. Throws `std::out_of_range` if there is no such group.
  group_type& group(std::size_t number) { return number == 0 ? *this : later_.at(number - 1); }
  /// The same, read-only.
  const group_type& group(std::size_t number) const { return number == 0 ? *this : later_.at(number - 1); }

  /// Updates, in one pass, each parameter that is not frozen and has had a gradient since `zero_grad`. Throws
  /// `std::invalid_argument` for a negative setting or a decay of 1 or more. If it throws, nothing has changed.
  void step() {
    std::vector<detail::step_body<T, Rule>> bodies;
    [[maybe_unused]] std::vector<detail::unsure_step<T, Rule>> unsure;
    std::vector<index_t*> counts;
    for (std::size_t number = 0; number < group_count(); ++number) {
      group_type& own = group(number);
      Rule::each_setting(
          [](const char* name, double most, double given) { detail::require_within(Rule::name, name, given, 0, most); },
          own.options);
      detail::require_linked(Rule::name, own.parameters());
      for (std::size_t place = 0; place < own.parameters().size(); ++place) {
        const auto& p = own.parameters()[place];
        if (!detail::may_be_due(p)) continue;
        auto& [steps, kept, unseen] = access::memory_of(own, place, Rule::kept_count);
        will_write(p.value.owner());
        detail::step_body<T, Rule> body{
            Rule(own.options, steps + 1), p.value.data(), p.grad.data(), {}, p.value.size()};
        for (int k = 0; k < Rule::kept_count; ++k) body.kept[k] = kept[k].data();
        const bool is_doubted = !Space::is_host && detail::seems_unused(p);
        if (is_doubted && !unseen) unseen.emplace();
        unseen ? unsure.push_back({body, own.options, body.size, steps, unseen->data(), is_doubted})
               : bodies.push_back(body);
        if (!is_doubted) counts.push_back(&steps);
      }
    }
    if constexpr (!Space::is_host) detail::take_unsure_steps<Space>(unsure);
    detail::take_steps<Space>(bodies);
    for (index_t* count : counts) ++*count;
    ++steps_;
  }

  /// Sets each parameter's gradient to zeros.
  void zero_grad() const {
    for (std::size_t number = 0; number < group_count(); ++number) {
      detail::require_linked("zero_grad", group(number).parameters());
      detail::clear_gradients(group(number).parameters());
    }
  }

 private:
  friend struct detail::optimizer_access;

  std::deque<group_type> later_;
  index_t steps_ = 0;
};

/// Stochastic gradient descent with momentum.
template <std::floating_point T, class Space = host>
struct sgd : basic_optimizer<detail::sgd_rule<T>, T, Space> {
  /// Starts at rest.
  explicit sgd(const std::vector<parameter<T, Space>>& trained, const sgd_options& given = {})
      : sgd::basic_optimizer(trained, given) {}
};

/// The Adam optimiser.
template <std::floating_point T, class Space = host>
struct adam : basic_optimizer<detail::adam_rule<T, adam_options>, T, Space> {
  /// Starts with no history.
  explicit adam(const std::vector<parameter<T, Space>>& trained, const adam_options& given = {})
      : adam::basic_optimizer(trained, given) {}
};

/// Adam with weight decay that bypasses its moments.
template <std::floating_point T, class Space = host>
struct adamw : basic_optimizer<detail::adam_rule<T, adamw_options>, T, Space> {
  /// Starts with no history.
  explicit adamw(const std::vector<parameter<T, Space>>& trained, const adamw_options& given = {})
      : adamw::basic_optimizer(trained, given) {}
};

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
