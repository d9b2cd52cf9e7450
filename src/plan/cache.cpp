// Finds a statement's plan again.
#include "cache.hpp"

#include "lower.hpp"
#include "thread_cache.hpp"

namespace etl_like::detail {
namespace {

constexpr index_t most_bytes_in_all = 16 << 20, most_bytes_of_one = 1 << 20;

// Writes a statement's key, in which an address counts only as a distance from those that it overlaps.
class key_writer {
 public:
  key_writer(const program& p, plan_key& key) : key_(key) {
    key.push_back(as_address(&p.get_tiler()) + (p.outputs_are_independent ? 1 : 0));
    for (int i = 0; i < p.size(); ++i) add_stage(p, p[i]);
    key.push_back(p.get_tiler().settings());
    p.get_tiler().extend_key(p, key);
  }

  // Finishes the key, and adds a base for each access. Lists the stretches that have those bases.
  void find_bases(inline_vector<index_t, 32>& bases, inline_vector<stretch, 32>& all) {
    std::ranges::sort(reaches_, {}, &reach::low);
    std::fill_n(bases.extend(reaches_.size()), reaches_.size(), 0);
    for (const reach *first = reaches_.begin(), *next = first; first != reaches_.end(); first = next) {
      stretch shared = *first;
      for (; next != reaches_.end() && next->low < shared.high; ++next)
        shared = {{shared.low, std::max(shared.high, next->high)}, std::min(shared.base, next->base)};
      for (const reach& own : std::span(first, next)) {
        key_[own.word] = shared.base;
        key_[own.word + 1] -= shared.low;
      }
      bases[shared.base] = shared.low;
      all.push_back(shared);
    }
  }

 private:
  struct reach : stretch {
    int word;  // of the key, for its base; the next has its origin
  };

  static index_t pair(index_t high, std::uint32_t low) { return high * (index_t{1} << 32) + low; }

  void add_stage(const program& p, const stage& s) {
    const index_t words[] = {as_address(s.type), as_address(s.name), pair(s.payload, s.operand_count),
                             pair(s.reduced, 2 * s.rank + (s.is_output ? 1 : 0))};
    key_.append(words, std::size(words));
    add_extents(extents_of(s));
    if (s.is_output) add_access(s.destination, extents_of(s));
    int k = 0;
    for (const access& operand : p.operands(s)) {
      const extents_ref extents = s.is_external() ? p.extents_read(s, k++) : extents_of(s);
      if (s.is_external()) {
        key_.push_back(std::ssize(extents));
        add_extents(extents);
      }
      add_access(operand, extents);
    }
  }

  void add_extents(extents_ref extents) {
    for (const index_t extent : extents) key_.push_back(extent);
  }

  void add_access(const access& a, extents_ref extents) {
    const int word = key_.size() + 1;
    index_t* words = key_.extend(3 + static_cast<int>(extents.size()));
    words[0] = pair(a.producer, a.bytes);
    words[1] = 0;
    words[2] = a.origin;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) words[3 + axis] = a.strides[axis];
    if (a.producer != access::memory) return;
    if (std::ranges::count(extents, 0) > 0) {
      words[2] = 0;
      return;
    }
    reach own{{{a.origin, a.origin + a.bytes}, reaches_.size() + 1}, word};
    for (std::size_t axis = 0; axis < extents.size(); ++axis)
      (a.strides[axis] < 0 ? own.low : own.high) += a.strides[axis] * (extents[axis] - 1);
    reaches_.push_back(own);
  }

  plan_key& key_;
  inline_vector<reach, 32> reaches_;
};

}  // namespace

kept_run run_and_keep(program& p) {
  using plan_cache = thread_cache<const plan, most_bytes_in_all>;
  bindings bound{p.payloads()};
  kept_run done;
  plan_cache* const cache = p.get_tiler().extend_key == nullptr ? nullptr : plan_cache::of_this_thread();
  if (cache == nullptr) {
    first_run once(bound, {}, 0);
    lower_and_run(p, once);
    return done;
  }
  plan_key words;
  key_writer(p, words).find_bases(bound.bases, done.memory);
  done.bases = bound.bases.size();
  const cache_key key({words.begin(), words.end()});
  if (done.kept = cache->find(key); done.kept != nullptr) {
    done.kept->run(bound);
    return done;
  }
  first_run first(bound, {done.memory.begin(), done.memory.end()},
                  std::max<index_t>(most_bytes_of_one - static_cast<index_t>(key.words.size_bytes()), 0));
  lower_and_run(p, first);
  if (done.kept = first.take_plan(); done.kept != nullptr) cache->keep(key, done.kept, done.kept->bytes);
  return done;
}

void run(program& p) { run_and_keep(p); }

}  // namespace etl_like::detail
