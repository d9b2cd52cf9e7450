// Replaces a block's statements by one that records them again when its gradient comes.
#include <unordered_set>

#include "backward.hpp"

namespace etl_like::detail {
namespace {

thread_local constinit bool recomputing = false;

[[noreturn]] void throw_changed_block() {
  throw std::logic_error(
      "recompute: the block gave another result, or read other variables, in the backward pass; until then leave its "
      "weights and all else that it reads as they are, and pass it its seed as an argument");
}

class second_run {
 public:
  second_run() : was_recording_(std::exchange(is_recording(), true)), was_on_(std::exchange(recomputing, true)) {}
  second_run(const second_run&) = delete;
  ~second_run() {
    is_recording() = was_recording_;
    recomputing = was_on_;
  }

 private:
  bool was_recording_, was_on_;
};

// The histories from before `mark`, and the leaves, that the statements after it send gradients to. Nothing if one of
// those statements must stay: whoever retains a gradient holds this value, and not the one that a second run makes.
std::optional<std::vector<buffer>> inputs_of_block(const history& result, std::uint64_t mark) {
  std::vector<buffer> inputs;
  std::vector<const history*> inside{&result};
  std::unordered_set<const void*> seen;
  for (std::size_t next = 0; next < inside.size(); ++next) {
    if (inside[next]->retains || inside[next]->made_by == nullptr) return {};
    for (const buffer& input : inside[next]->made_by->inputs) {
      if (!seen.insert(input.data()).second) continue;
      history::of(input).sequence > mark ? inside.push_back(&history::of(input)) : inputs.push_back(input);
    }
  }
  return inputs;
}

// Without the leaves that a block makes for itself, which differ from run to run.
std::unordered_set<const void*> lasting(const std::vector<buffer>& inputs, backward_pass& pass) {
  std::unordered_set<const void*> found;
  for (const buffer& input : inputs) {
    if (!history::of(input).is_leaf() || pass.wants(history::of(input))) found.insert(input.data());
  }
  return found;
}

struct block_statement : statement {
  std::function<variable_state()> again;
  std::vector<index_t> shape;
  buffer fingerprints;  // of the first result and of the second, in their space

  void note(const cell& value, int run) const {
    value.fingerprint(static_cast<std::uint64_t*>(fingerprints.data()) + run);
  }

  bool is_as_first(const cell& value) const {
    note(value, 1);
    std::uint64_t both[2];
    value.kind.download(both, fingerprints.data(), sizeof both);
    return both[0] == both[1];
  }

  void run(buffer gradient, backward_pass& pass) override {
    const std::uint64_t mark = latest_statement();
    const buffer last = [&] {
      const second_run scope;
      const variable_state result = again();
      const cell& value = cell::of(result.value());
      if (history::of(result.history()).sequence <= mark || value.shape != shape || !is_as_first(value))
        throw_changed_block();
      return result.history();
    }();
    const auto read = inputs_of_block(history::of(last), mark);
    if (!read || lasting(*read, pass) != lasting(inputs, pass)) throw_changed_block();
    pass.run_from(last, std::move(gradient), mark);
  }
};

}  // namespace

bool is_recomputing() { return recomputing; }

variable_state variable_state::recomputed(std::uint64_t mark, std::function<variable_state()> again) const {
  if (history::of(history_).sequence <= mark) return *this;
  const auto inputs = inputs_of_block(history::of(history_), mark);
  if (!inputs) return *this;
  lineage sources;
  for (const buffer& input : *inputs) sources.add(input, value_);
  auto made_by = std::make_unique<block_statement>();
  made_by->again = std::move(again);
  const cell& first = cell::of(value());
  made_by->shape = first.shape;
  made_by->fingerprints = first.kind.backend.allocate(2 * sizeof(std::uint64_t));
  made_by->note(first, 0);
  variable_state result(value_);
  sources.finish(result.history_, result.value_, std::move(made_by));
  return result;
}

}  // namespace etl_like::detail
