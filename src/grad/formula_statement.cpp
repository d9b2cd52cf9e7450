// Runs all of a formula's gradients as one program, which is bound only if its recipe has no replay of it.
#include "formula_statement.hpp"

#include <algorithm>

#include "backward.hpp"

namespace etl_like::detail {
namespace {

constexpr std::size_t most_replays = 4;

// Holds leaves' mutexes, in one order on all threads, so that none waits for another that waits for it.
class leaf_locks {
 public:
  explicit leaf_locks(inline_vector<fork_safe_mutex*, 8>& all) : all_(all) {
    std::ranges::sort(all_);
    for (fork_safe_mutex* own : all_) own->lock();
  }
  leaf_locks(const leaf_locks&) = delete;
  ~leaf_locks() {
    for (fork_safe_mutex* own : all_) own->unlock();
  }

 private:
  inline_vector<fork_safe_mutex*, 8>& all_;
};

// Lends a statement's values to its recipe. One that is shared outlasts the statement, and must not keep them.
class filled_slots {
 public:
  filled_slots(const formula_statement& own, const buffer& incoming) : how_(*own.how) {
    unboxed<slot>(how_.incoming).value = std::make_shared<snapshot>(snapshot{incoming});
    for (std::size_t i = 0; i < how_.values.size(); ++i) unboxed<slot>(how_.values[i].slot).value = own.variables[i];
  }
  filled_slots(const filled_slots&) = delete;
  ~filled_slots() {
    if (!how_.forward) return;
    unboxed<slot>(how_.incoming).value = nullptr;
    for (const recipe::kept_value& own : how_.values) unboxed<slot>(own.slot).value = nullptr;
  }

 private:
  const recipe& how_;
};

class gradient_writer {
 public:
  // Finds a home for each gradient.
  gradient_writer(const formula_statement& own, const buffer& incoming, backward_pass& pass)
      : own_(own), how_(*own.how), incoming_(incoming), pass_(pass) {
    const slot& whole = unboxed<slot>(how_.incoming);
    memory_.push_back(span_of(incoming, static_cast<std::size_t>(whole.part.size() * whole.element_bytes)));
    for (const auto& kept : own.variables) memory_.push_back(kept->memory());
    homes_.reserve(own.inputs.size());
    for (std::size_t i = 0; i < own.inputs.size(); ++i) {
      ways_.push_back(prepare(history::of(own.inputs[i]), how_.gradients[i]));
      variant_ = 4 * variant_ + static_cast<std::uint64_t>(ways_.back());
    }
  }

  void run() {
    if (homes_.empty()) return;
    if (const std::lock_guard lock(how_.mutex); !try_replay()) bind_and_run();
    auto home = homes_.begin();
    each_gradient([&](history& target, const gradient_layout& layout, way chosen) {
      if (chosen != way::kept_apart) return static_cast<void>(++home);
      for (const piece& part : layout.pieces) pass_.add_later(target, part.part, *home++);
    });
  }

 private:
  enum class way { unwanted, stored, added, kept_apart };

  void add_home(buffer home, index_t elements, const history& target) {
    memory_.push_back(span_of(home, static_cast<std::size_t>(elements * target.kind.element_bytes())));
    homes_.push_back(std::move(home));
  }

  way prepare(history& target, const gradient_layout& layout) {
    if (!pass_.wants(target)) return way::unwanted;
    const storage_kind& kind = target.kind;
    if (!layout.are_apart || (!layout.is_whole && pass_.is_better_apart(target, layout.elements))) {
      for (const piece& own : layout.pieces)
        add_home(kind.backend.allocate(static_cast<std::size_t>(own.part.size() * kind.element_bytes())),
                 own.part.size(), target);
      return way::kept_apart;
    }
    if (target.is_leaf()) leaves_.push_back(&target.mutex);
    add_home(pass_.home_to_write(target), target.elements, target);
    if (control_of(homes_.back()) != nullptr) return way::added;
    homes_.back() = kind.backend.allocate(target.bytes());
    memory_.back() = span_of(homes_.back(), target.bytes());
    if (layout.elements < target.elements) kind.clear(homes_.back().data(), target.bytes());
    pass_.set_home(target, homes_.back());
    return way::stored;
  }

  template <class Visit>
  void each_gradient(Visit visit) const {
    for (int i = 0; i < ways_.size(); ++i) {
      if (ways_[i] != way::unwanted) visit(history::of(own_.inputs[i]), how_.gradients[i], ways_[i]);
    }
  }

  bool try_replay() {
    const auto known = std::ranges::find(how_.backward, variant_, &std::pair<std::uint64_t, replay>::first);
    if (known == how_.backward.end()) return false;
    if (const leaf_locks locks(leaves_); known->second.run({memory_.begin(), memory_.end()})) return true;
    how_.backward.erase(known);
    return false;
  }

  void bind_and_run() {
    const filled_slots slots(own_, incoming_);
    program p(history::of(own_.inputs[0]).kind.backend);
    p.outputs_are_independent = true;
    bool may_repeat = how_.forward && ways_.size() <= 32 && how_.backward.size() < most_replays;
    auto home = homes_.begin();
    each_gradient([&](history& target, const gradient_layout& layout, way chosen) {
      const int bytes = target.kind.element_bytes();
      for (const auto& [terms, bind, part] : layout.pieces) {
        bind(p, terms, part.shape);
        if (chosen == way::kept_apart) {
          region::whole(part.shape).store(p, *home++, bytes);
          continue;
        }
        // Where its factors go differs from one statement to the next.
        may_repeat &= !thin_products::may_take(p);
        if (target.is_leaf() && layout.is_whole && pass_.products_of(target).take(p)) continue;
        chosen == way::added ? part.add_and_store(p, target.kind, *home) : part.store(p, *home, bytes);
      }
      if (chosen != way::kept_apart) ++home;
    });
    how_.compile(p);
    const leaf_locks locks(leaves_);
    if (!may_repeat) return detail::run(p);
    if (auto again = replay::run_first(p, {memory_.begin(), memory_.end()}))
      how_.backward.emplace_back(variant_, std::move(*again));
  }

  const formula_statement& own_;
  recipe& how_;
  const buffer& incoming_;
  backward_pass& pass_;
  inline_vector<way, 8> ways_;  // for each input
  std::uint64_t variant_ = 0;   // the same, as digits
  std::vector<buffer> homes_;
  inline_vector<memory_span, 16> memory_;
  inline_vector<fork_safe_mutex*, 8> leaves_;
};

}  // namespace

void formula_statement::run(buffer own, backward_pass& pass) { gradient_writer(*this, own, pass).run(); }

}  // namespace etl_like::detail
