// Runs a program as segments, which a back end tiles, and the external stages between them. Any other stage waits
// until something needs it, so that it can share a pass with its readers. A result that outlives its segment has
// storage of its own, from when it is computed until its last reader has run.
#include "segments.hpp"

#include <algorithm>

#include "dependence.hpp"

namespace etl_like::detail {
namespace {

// A tiler's search grows faster than its input, so a long program is cut into pieces.
constexpr int most_stages_uncut = 48, least_stages_in_a_piece = 24;
constexpr std::size_t most_parts_at_once = 32;

// Holds the shape and strides of an operand or result in a view's order and units.
class view_layout {
 public:
  view_layout(const access& a, extents_ref extents, const locator& locate)
      : origin_(locate(a.origin)), rank_(extents.size()) {
    std::ranges::reverse_copy(extents, shape_.begin());
    set_dense_strides({shape_.data(), rank_}, strides_);
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      if (extents[axis] > 1) strides_[rank_ - 1 - axis] = a.strides[axis] / a.bytes;
    }
  }

  erased_array array(const bindings& now, dtype type = {}) const {
    return {to_pointer(now.address_of(origin_)), type, {shape_.data(), rank_}, {strides_.data(), rank_}};
  }

 private:
  location origin_;
  std::size_t rank_;
  axis_array shape_, strides_;
};

class runner {
 public:
  runner(const program& p, first_run* run, explanation* report)
      : p_(p),
        tiler_(p.get_tiler()),
        run_(run),
        report_(report),
        unread_(count_reads(p)),
        results_(static_cast<std::size_t>(p.size())),
        unstored_(p, nullptr) {}

  void run_all(std::span<const int> written_directly, const inline_vector<bool, 32>& is_unstored) {
    for (const int output : written_directly) {
      const int from = p_.operands(p_[output])[0].producer;
      results_[from].destination = &p_[output].destination;
      results_[output].is_written = true;
      --unread_[from];
    }
    is_one_segment(is_unstored) ? hand_to_tiler(p_) : run_in_segments(is_unstored);
  }

 private:
  static constexpr int nowhere = -1;

  struct result {
    index_t bytes = 0;                    // of its own storage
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

  bool is_one_segment(const inline_vector<bool, 32>& is_unstored) const {
    for (int s = 0; s < p_.size(); ++s) {
      if (p_[s].runs_whole() || is_unstored[s]) return false;
    }
    return p_.size() <= most_stages_uncut;
  }

  void run_in_segments(const inline_vector<bool, 32>& is_unstored) {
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
      // A report's addresses are never read. They need only lie apart from each other and from real ones.
      home.origin = run_ != nullptr ? run_->allocate(tiler_, own.bytes) : -(s + 1) * (index_t{1} << 42);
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
      if (run_ != nullptr && results_[s].bytes > 0) run_->release(results_[s].address);
      held_bytes_ -= std::exchange(results_[s].bytes, 0);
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
    if (own.takes() && run_ != nullptr) check_take(own, operands[1]);
    access whole = dense_result(own);
    whole.producer = access::first_unstored - unstored_.size();
    unstored_.append(p_, own, {operands.data(), operands.end()});
    return whole;
  }

  void check_take(const stage& own, const access& indices) const {
    const int along = own.external().axis;
    const view_layout layout(indices, p_.extents_read(own, 1), run_->locations());
    run_->perform([layout, name = own.name, type = own.external().index_type, axis = own.rank - 1 - along,
                   extent = p_.extents_read(own, 0)[along]](
                      bindings& now) { check_host_indices(name, layout.array(now, type), axis, extent); },
                  sizeof layout);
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
    program segment(p_, &unstored_);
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
    segment.mark_live();
    segment.narrow_to_reads();
    segment.absorb_copies();
    hand_to_tiler(segment);
    release_dead();
  }

  void hand_to_tiler(const program& segment) {
    run_ != nullptr ? tiler_.run(segment, *run_) : add_to_report(tiler_.explain(segment));
  }

  void lay_parts(int s, access next) {
    const stage& join = p_[s];
    const int along = join.external().axis;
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
    if (!own.lays_operands()) run_segment(needed_by(s));
    const access home = settle(s);
    inline_vector<access, 4> operands;
    if (own.lays_operands()) {
      lay_parts(s, home);
    } else {
      for (const access& operand : p_.operands(own)) operands.push_back(take(operand));
    }
    if (type.run == nullptr) return;
    run_ != nullptr ? call_external(own, home, {operands.begin(), operands.end()}) : add_to_report(describe(own));
    release_dead();
  }

  void call_external(const stage& own, const access& home, std::span<const access> operands) {
    std::vector<view_layout> layouts{{home, extents_of(own), run_->locations()}};
    for (int k = 0; k < std::ssize(operands); ++k)
      layouts.emplace_back(operands[k], p_.extents_read(own, k), run_->locations());
    const auto bytes = static_cast<index_t>(std::span(layouts).size_bytes());
    run_->perform(
        [layouts = std::move(layouts), call = own.external().run, payload = own.payload](bindings& now) {
          inline_vector<erased_array, 5> arrays;
          for (const view_layout& layout : layouts) arrays.push_back(layout.array(now));
          call(now.payload(payload), arrays[0], arrays.data() + 1);
        },
        bytes);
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
  first_run* run_;
  explanation* report_;
  inline_vector<int, 32> unread_;
  std::vector<result> results_;
  program unstored_;
  std::vector<int> waiting_, dead_;
  index_t held_bytes_ = 0;
};

}  // namespace

void cut_into_segments(const program& p, std::span<const int> written_directly,
                       const inline_vector<bool, 32>& is_unstored, first_run* run, explanation* report) {
  runner(p, run, report).run_all(written_directly, is_unstored);
}

}  // namespace etl_like::detail
