// Decides what the threads of a fused row hold in shared memory: the row's own results, and then the sites
// and operands that more than one step has, for as long as there is room.
#include <algorithm>

#include "schedule.hpp"

namespace etl_like::detail::device {
namespace {

// Something that is computed or loaded for each column: a site, or an operand.
struct use {
  std::size_t step;
  int first_operand, operands;
  const site* costly;  // null for an operand
  int* keep;           // its memo, or its keep_slot
};

class slot_planner {
 public:
  slot_planner(row_plan& plan, const pass& g) : plan_(plan), steps_(g.steps), is_fused_(g.rows > 0) {
    for (std::size_t k = 0; k < steps_.size(); ++k) {
      const step& s = steps_[k];
      sites_.push_back(s.facts.sites == nullptr ? std::vector<site>() : s.facts.sites(s.payload));
      plan_.work[k].memos.assign(sites_[k].size(), no_slot);
    }
  }

  bool assign(std::span<const step> all, properties chip) {
    for (const step& s : steps_) {
      if (!s.reduces() || 1 << plan_.grid.group_log2 <= chip.lanes) continue;
      for (const int bytes : {s.facts.state_bytes, s.result.bytes})
        plan_.shared_bytes = std::max<index_t>(plan_.shared_bytes, tuning::merge_bytes(bytes));
    }
    if (!is_fused_) return true;
    plan_.shared_bytes = std::max<index_t>(plan_.shared_bytes, table::alignment);  // so that no slot is no_slot
    if (!hold_results(all)) return false;
    find_repeats();
    for (const std::vector<use>& uses : repeats_) {
      if (uses.size() > 1) hold(uses);
    }
    return true;
  }

 private:
  int take(index_t bytes_each) {
    const index_t bytes = bytes_each * tuning::threads;
    if (plan_.shared_bytes + bytes > tuning::held_bytes) return no_slot;
    return static_cast<int>(std::exchange(plan_.shared_bytes, plan_.shared_bytes + bytes));
  }

  bool hold_results(std::span<const step> all) {
    for (std::size_t k = 0; k < steps_.size(); ++k) {
      const step& s = steps_[k];
      const auto reads_it = [&](const step& other) { return other.reads(s); };
      const auto readers = std::ranges::count_if(steps_, reads_it);
      if (readers == 0) continue;
      row_step& header = plan_.work[k].header;
      if (!s.reduces() && header.is_per_row == 0) return false;
      if ((header.result.keep_slot = take(s.result.bytes)) == no_slot) return false;
      if (s.where == home::scratch && readers == std::ranges::count_if(all, reads_it))
        header.result.kind = source::held_one;
      for (std::size_t later = k + 1; later < steps_.size(); ++later) {
        for (std::size_t i = 0; i < steps_[later].operands.size(); ++i) {
          if (steps_[later].operands[i].producer != s.id) continue;
          plan_.work[later].operands[i].kind = source::held_one;
          plan_.work[later].operands[i].slot = header.result.keep_slot;
        }
      }
    }
    return true;
  }

  bool same_values(const use& a, const use& b) const {
    if ((a.costly == nullptr) != (b.costly == nullptr)) return false;
    if (a.costly != nullptr &&
        (a.costly->type != b.costly->type || !std::ranges::equal(a.costly->constants, b.costly->constants)))
      return false;
    const auto key = [&](const use& u, int i) {
      const access& read = steps_[u.step].operands[u.first_operand + i];
      const row_access& placed = plan_.work[u.step].operands[u.first_operand + i];
      return std::tuple(read.producer, read.origin, read.bytes, placed.row_stride, placed.column_stride);
    };
    for (int i = 0; i < a.operands; ++i) {
      if (key(a, i) != key(b, i)) return false;
    }
    return true;
  }

  // Returns whether an earlier step has these values. Within a step the order of evaluation is not fixed.
  bool note(const use& next) {
    const auto known =
        std::ranges::find_if(repeats_, [&](const auto& uses) { return same_values(uses.front(), next); });
    if (known == repeats_.end()) {
      repeats_.push_back({next});
      return false;
    }
    if (known->front().step != next.step) known->push_back(next);
    return known->front().step != next.step;
  }

  // What lies inside a repeated site is left out. If the site then gets no slot, that is computed or loaded as usual.
  void find_repeats() {
    for (std::size_t k = 0; k < steps_.size(); ++k) {
      row_work& work = plan_.work[k];
      if (work.header.is_per_row != 0) continue;
      std::vector<bool> is_skipped(work.operands.size());
      for (std::size_t i = 0; i < sites_[k].size(); ++i) {
        const site& own = sites_[k][i];
        if (own.type != nullptr && note({k, own.first_operand, own.operands, &own, &work.memos[i]})) {
          std::fill_n(is_skipped.begin() + own.first_operand, own.operands, true);
          i += static_cast<std::size_t>(own.inner_sites);
        }
      }
      for (std::size_t i = 0; i < work.operands.size(); ++i) {
        row_access& a = work.operands[i];
        // The cache serves an operand that all rows share as well as a slot would.
        if (!is_skipped[i] && a.kind < source::held && (a.row_stride != 0 || plan_.grid.rows == 1))
          note({k, static_cast<int>(i), 1, nullptr, &a.keep_slot});
      }
    }
  }

  int bytes_of(const use& u) const {
    return u.costly != nullptr ? u.costly->value_bytes : steps_[u.step].operands[u.first_operand].bytes;
  }

  // Whether the last of these uses is over before `next` is kept: in an earlier step, or inside it.
  static bool are_over(const std::vector<use>& uses, const use& next) {
    return std::ranges::all_of(uses, [&](const use& u) {
      return u.step < next.step ||
             (u.step == next.step && next.costly != nullptr && u.costly == nullptr &&
              u.first_operand >= next.first_operand && u.first_operand < next.first_operand + next.operands);
    });
  }

  void hold(const std::vector<use>& uses) {
    const use& first = uses.front();
    const auto free = std::ranges::find_if(
        tenants_, [&](const auto* old) { return bytes_of(old->front()) == bytes_of(first) && are_over(*old, first); });
    int slot = no_slot;
    if (free != tenants_.end()) {
      slot = *(*free)->front().keep;
      *free = &uses;
    } else if ((slot = take(index_t{bytes_of(first)} * (plan_.grid.length >> plan_.grid.group_log2))) != no_slot) {
      tenants_.push_back(&uses);
    } else {
      return;
    }
    *first.keep = slot;
    for (const use& later : std::span(uses).subspan(1)) {
      if (later.costly != nullptr) {
        *later.keep = -slot;
      } else {
        plan_.work[later.step].operands[later.first_operand].kind = source::held;
        plan_.work[later.step].operands[later.first_operand].slot = slot;
      }
    }
  }

  row_plan& plan_;
  std::span<const step> steps_;
  bool is_fused_;
  std::vector<std::vector<site>> sites_;
  std::vector<std::vector<use>> repeats_;  // in the order of their first uses
  std::vector<const std::vector<use>*> tenants_;
};

}  // namespace

bool assign_slots(row_plan& plan, const pass& g, std::span<const step> steps, properties chip) {
  return slot_planner(plan, g).assign(steps, chip);
}

}  // namespace etl_like::detail::device
