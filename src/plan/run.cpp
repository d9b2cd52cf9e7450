// Runs a program as segments, which a back end tiles, and the external stages between them. Any other stage waits
// until something needs it, so that it can share a pass with its readers. A result that outlives its segment has
// storage of its own, from when it is computed until its last reader has run.
#include <algorithm>
#include <vector>

#include "direct_writes.hpp"
#include "unstored.hpp"

namespace etl_like::detail {
namespace {

// A tiler's search grows faster than its input, so a long program is cut into pieces.
constexpr int most_stages_uncut = 48, least_stages_in_a_piece = 24;
constexpr std::size_t most_parts_at_once = 32;

// Holds the shape and strides of an operand or result in a view's order and units.
class view_layout {
 public:
  view_layout() = default;
  view_layout(const access& a, extents_ref extents) : origin_(a.origin), rank_(extents.size()) {
    std::ranges::reverse_copy(extents, shape_.begin());
    set_dense_strides({shape_.data(), rank_}, strides_);
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      if (extents[axis] > 1) strides_[rank_ - 1 - axis] = a.strides[axis] / a.bytes;
    }
  }

  erased_array array(dtype type = {}) const {
    return {to_pointer(origin_), type, {shape_.data(), rank_}, {strides_.data(), rank_}};
  }

 private:
  index_t origin_;
  std::size_t rank_;
  axis_array shape_, strides_;
};

class runner {
 public:
  // With a report, nothing is run or allocated.
  runner(const program& p, explanation* report)
      : p_(p),
        tiler_(p.get_tiler()),
        report_(report),
        unread_(count_reads(p)),
        results_(static_cast<std::size_t>(p.size())),
        unstored_(tiler_) {}

  void run_all() {
    for (const int output : choose_direct_writes(p_, unread_)) {
      const int from = p_.operands(p_[output])[0].producer;
      results_[from].destination = &p_[output].destination;
      results_[output].is_written = true;
      --unread_[from];
    }
    inline_vector<bool, 32> has_home;
    for (const result& own : results_) has_home.push_back(own.destination != nullptr);
    const inline_vector<bool, 32> is_unstored = choose_unstored(p_, has_home);
    std::vector<int> outputs;
    for (int s = 0; s < p_.size(); ++s) {
      if (!p_[s].live || results_[s].is_written) continue;
      if (is_unstored[s]) {
        results_[s].unstored_as = leave_unstored(s).producer;
      } else if (p_[s].runs_whole()) {
        run_external(s);
      } else {
        (p_[s].is_output ? outputs : waiting_).push_back(s);
      }
      if (std::ssize(waiting_) >= most_stages_uncut) run_piece();
    }
    // Last, so that every check has passed and every old value has been read.
    const std::ptrdiff_t at_once = p_.outputs_are_independent ? most_stages_uncut : p_.size();
    for (auto next = outputs.begin(); next != outputs.end() || !waiting_.empty(); waiting_.clear()) {
      const auto first = std::exchange(next, next + std::min(at_once, outputs.end() - next));
      waiting_.insert(waiting_.end(), first, next);
      run_segment(waiting_);
    }
  }

 private:
  static constexpr int nowhere = -1;

  struct result {
    buffer storage;
    index_t bytes = 0;                    // of the storage
    index_t address = 0;                  // of the dense result, once it has one
    const access* destination = nullptr;  // an output's, which serves as the storage
    int place = nowhere;                  // in the segment that is being built
    bool is_written = false;              // it is an output whose destination is such storage
    int unstored_as = access::memory;     // the producer that its readers name
  };

  struct copy {
    access from;
    extents_ref extents;
    access to;
  };

  // Finds a home for the whole result of a stage.
  access settle(int s) {
    result& own = results_[s];
    access home = dense_result(p_[s]);
    if (own.destination != nullptr && p_[s].runs_whole()) {
      home = *own.destination;
    } else if (own.destination != nullptr) {
      home.origin = own.destination->origin;
    } else {
      own.bytes = checked_count("evaluate", shape_t<2>{p_[s].results, home.bytes});
      held_bytes_ += own.bytes;
      if (report_ == nullptr) own.storage = tiler_.allocate(static_cast<std::size_t>(own.bytes));
      // A report's addresses are never read. They need only lie apart from each other and from real ones.
      home.origin = report_ == nullptr ? as_address(own.storage.data()) : -(s + 1) * (index_t{1} << 42);
    }
    own.address = home.origin;
    return home;
  }

  // The operand as it is read now: from a stage of the segment being built, an unstored one, or else memory.
  access located(access operand) const {
    if (operand.producer < 0) return operand;
    const result& from = results_[operand.producer];
    if (from.place == nowhere) operand.origin += from.address;
    operand.producer = from.place == nowhere ? from.unstored_as : from.place;
    return operand;
  }

  void count_read(const access& operand) {
    if (operand.producer >= 0 && --unread_[operand.producer] == 0) dead_.push_back(operand.producer);
  }

  access take(const access& operand) {
    count_read(operand);
    return located(operand);
  }

  // What an unstored stage reads lasts as long as that stage is read.
  void release_dead() {
    while (!dead_.empty()) {
      const int s = dead_.back();
      dead_.pop_back();
      held_bytes_ -= std::exchange(results_[s].bytes, 0);
      results_[s].storage = {};
      if (results_[s].unstored_as == access::memory) continue;
      for (const access& operand : p_.operands(p_[s])) count_read(operand);
    }
  }

  // Stores what the stage reads, and returns the way to read all of its result.
  access leave_unstored(int s) {
    const stage& own = p_[s];
    run_segment(needed_by(s));
    inline_vector<access, 8> operands;
    for (const access& operand : p_.operands(own)) operands.push_back(located(operand));
    if (own.takes() && report_ == nullptr) check_take(own, operands[1]);
    access whole = dense_result(own);
    whole.producer = access::first_unstored - unstored_.size();
    unstored_.append(p_, own, {operands.data(), operands.end()});
    return whole;
  }

  void check_take(const stage& own, const access& indices) const {
    const int along = own.external().take_axis;
    check_host_indices(own.name, view_layout(indices, p_.extents_read(own, 1)).array(own.external().index_type),
                       own.rank - 1 - along, p_.extents_read(own, 0)[along]);
  }

  // Runs the first of the waiting stages, up to where they leave least to be stored.
  void run_piece() {
    inline_vector<int, 32> unread = unread_;
    const auto bytes_of = [&](int s) { return static_cast<double>(p_[s].results) * p_[s].type->result_bytes; };
    double held = 0, least = 0;
    auto cut = waiting_.begin();
    for (auto s = waiting_.begin(); s != waiting_.end();) {
      held += bytes_of(*s);
      for (const access& operand : inputs_of(p_, p_[*s++])) {
        if (operand.producer >= 0 && --unread[operand.producer] == 0) held -= bytes_of(operand.producer);
      }
      if (s - waiting_.begin() > least_stages_in_a_piece && held > least) continue;
      least = held;
      cut = s;
    }
    run_segment({waiting_.begin(), cut});
    waiting_.erase(waiting_.begin(), cut);
  }

  // Removes from the waiting stages those that `reader` needs, and returns them.
  std::vector<int> needed_by(int reader) {
    std::vector<int> needed{reader};
    for (auto s = waiting_.rbegin(); s != waiting_.rend(); ++s) {
      const auto reads_it = [&](int other) {
        return std::ranges::count(inputs_of(p_, p_[other]), *s, &access::producer) > 0;
      };
      if (std::ranges::any_of(needed, reads_it)) needed.push_back(std::exchange(*s, nowhere));
    }
    std::erase(waiting_, nowhere);
    return {needed.rbegin(), needed.rend() - 1};
  }

  void run_segment(const std::vector<int>& stages, std::span<const copy> copies = {}) {
    if (stages.empty() && copies.empty()) return;
    program segment(tiler_, &unstored_);
    for (const int s : stages) {
      inline_vector<access, 8> operands;
      for (const access& operand : p_.operands(p_[s]))
        operands.push_back(p_[s].elements > 0 ? take(operand) : access{0, access::unused, 1, {}});
      results_[s].place = segment.size();
      segment.append(p_, p_[s], {operands.data(), operands.end()});
    }
    for (const copy& part : copies) segment.append_copy(take(part.from), part.extents, part.to);
    for (const int s : stages) {
      const int place = std::exchange(results_[s].place, nowhere);
      if (unread_[s] == 0 && results_[s].destination == nullptr) continue;
      access whole = dense_result(p_[s]);
      whole.producer = place;
      axis_array kept = p_[s].extents;
      for (int axis = 0; axis < p_[s].rank; ++axis) kept[axis] = contains(p_[s].reduced, axis) ? 1 : kept[axis];
      segment.append_copy(whole, std::span(kept).first(p_[s].rank), settle(s));
    }
    segment.seal();
    report_ == nullptr ? tiler_.run(segment) : add_to_report(tiler_.explain(segment));
    release_dead();
  }

  void lay_parts(int s, access next) {
    const stage& join = p_[s];
    const int along = join.external().join_axis;
    std::vector<int> needed = needed_by(s);
    std::vector<copy> parts;
    for (int k = 0; k < join.operand_count; ++k) {
      const extents_ref extents = p_.extents_read(join, k);
      parts.push_back({p_.operands(join)[k], extents, next});
      if (extents[along] == 1) parts.back().to.strides[along] = 0;
      next.origin += extents[along] * next.strides[along];
      if (parts.size() == most_parts_at_once || k + 1 == join.operand_count)
        run_segment(std::exchange(needed, {}), std::exchange(parts, {}));
    }
  }

  void store_take(int s) {
    const copy whole{leave_unstored(s), extents_of(p_[s]), settle(s)};
    for (const access& operand : p_.operands(p_[s])) count_read(operand);
    run_segment({}, {&whole, 1});
  }

  void run_external(int s) {
    const stage& own = p_[s];
    const external_type& type = own.external();
    if (own.takes() && type.run == nullptr) return store_take(s);
    inline_vector<view_layout, 4> layouts;
    access home;
    if (own.joins()) {
      home = settle(s);
      lay_parts(s, home);
    } else {
      run_segment(needed_by(s));
      home = settle(s);
      for (const access& operand : p_.operands(own))
        layouts.push_back({take(operand), p_.extents_read(own, layouts.size())});
    }
    if (type.run == nullptr) return;
    inline_vector<erased_array, 4> operands;
    for (const view_layout& layout : layouts) operands.push_back(layout.array());
    report_ == nullptr ? type.run(p_.payload(own), view_layout(home, extents_of(own)).array(), operands.data())
                       : add_to_report(describe(own));
    release_dead();
  }

  static explanation describe(const stage& external) {
    const explanation::step whole{
        external.name, "external", false, {extents_of(external).rbegin(), extents_of(external).rend()}};
    return {.passes = 1, .schedule = {{.steps = {whole}, .tile_elements = external.elements}}};
  }

  void add_to_report(const explanation& part) {
    report_->passes += part.passes;
    report_->scratch_bytes =
        std::max(report_->scratch_bytes, static_cast<std::size_t>(held_bytes_) + part.scratch_bytes);
    report_->vector_width = std::max(report_->vector_width, part.vector_width);
    report_->schedule.insert(report_->schedule.end(), part.schedule.begin(), part.schedule.end());
  }

  const program& p_;
  const tiler& tiler_;
  explanation* report_;
  inline_vector<int, 32> unread_;
  std::vector<result> results_;
  program unstored_;
  std::vector<int> waiting_, dead_;
  index_t held_bytes_ = 0;
};

bool is_one_segment(const program& p) {
  for (int s = 0; s < p.size(); ++s) {
    if (p[s].runs_whole()) return false;
  }
  return p.size() <= most_stages_uncut;
}

}  // namespace

void run(const program& p) { is_one_segment(p) ? p.get_tiler().run(p) : runner(p, nullptr).run_all(); }

explanation explain(const program& p) {
  if (is_one_segment(p)) return p.get_tiler().explain(p);
  explanation report;
  runner(p, &report).run_all();
  return report;
}

}  // namespace etl_like::detail
