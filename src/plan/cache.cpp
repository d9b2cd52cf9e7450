// Finds a statement's plan again. Each thread keeps its own, so there is no lock to wait for, or to lose in a fork.
#include <algorithm>
#include <string>
#include <unordered_map>

#include "lower.hpp"

namespace etl_like::detail {
namespace {

constexpr index_t most_bytes_in_all = 16 << 20, most_bytes_of_one = 1 << 20;

// Writes a statement's key, in which an address counts only as a distance from those that it overlaps.
class key_writer {
 public:
  key_writer(const program& p, plan_key& key) : key_(key) {
    key.push_back(as_address(&p.get_tiler()) + (p.outputs_are_independent ? 1 : 0));
    for (int i = 0; i < p.size(); ++i) add_stage(p, p[i]);
    p.get_tiler().extend_key(p, key);
  }

  // Finishes the key, and adds a base for each access. Returns the stretches that have those bases.
  inline_vector<stretch, 32> find_bases(inline_vector<index_t, 32>& bases) {
    std::ranges::sort(reaches_, {}, &reach::low);
    std::fill_n(bases.extend(reaches_.size()), reaches_.size(), 0);
    inline_vector<stretch, 32> all;
    for (const reach *first = reaches_.begin(), *next = first; first != reaches_.end(); first = next) {
      stretch shared = *first;
      for (; next != reaches_.end() && next->low < shared.high; ++next)
        shared = {shared.low, std::max(shared.high, next->high), std::min(shared.base, next->base)};
      for (const reach& own : std::span(first, next)) {
        key_[own.word] = shared.base;
        key_[own.word + 1] -= shared.low;
      }
      bases[shared.base] = shared.low;
      all.push_back(shared);
    }
    return all;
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
    reach own{{a.origin, a.origin + a.bytes, reaches_.size() + 1}, word};
    for (std::size_t axis = 0; axis < extents.size(); ++axis)
      (a.strides[axis] < 0 ? own.low : own.high) += a.strides[axis] * (extents[axis] - 1);
    reaches_.push_back(own);
  }

  plan_key& key_;
  inline_vector<reach, 32> reaches_;
};

class plan_cache {
 public:
  // Null once this thread's is destroyed, since a later destructor may still run a statement.
  static plan_cache* of_this_thread() {
    if (is_gone_) return nullptr;
    thread_local plan_cache own;
    return &own;
  }
  ~plan_cache() { is_gone_ = true; }

  // Shared, since a user's function may run statements of its own, which may empty the cache.
  std::shared_ptr<const plan> find(std::string_view key) const {
    const auto found = plans_.find(key);
    return found == plans_.end() ? nullptr : found->second;
  }

  // A full cache starts afresh. What is still in use costs one more planning each.
  void keep(std::string_view key, plan made) noexcept try {
    const index_t bytes = made.bytes + std::ssize(key);
    if (bytes_ + bytes > most_bytes_in_all) {
      plans_.clear();
      bytes_ = 0;
    }
    plans_.emplace(key, std::make_shared<const plan>(std::move(made)));
    bytes_ += bytes;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the statement has run, and needs no plan kept
  }

 private:
  struct hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  static inline thread_local bool is_gone_ = false;

  std::unordered_map<std::string, std::shared_ptr<const plan>, hash, std::equal_to<>> plans_;
  index_t bytes_ = 0;
};

}  // namespace

void run(program& p) {
  bindings bound{p};
  plan_cache* const cache = p.get_tiler().extend_key == nullptr ? nullptr : plan_cache::of_this_thread();
  if (cache == nullptr) {
    first_run once(bound, {}, 0);
    return lower_and_run(p, once);
  }
  plan_key words;
  const auto memory = key_writer(p, words).find_bases(bound.bases);
  const std::string_view key(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(index_t));
  if (const auto known = cache->find(key)) {
    for (const plan::action& next : known->actions) next(bound);
    return;
  }
  first_run first(bound, {memory.begin(), memory.end()}, std::max<index_t>(most_bytes_of_one - std::ssize(key), 0));
  lower_and_run(p, first);
  if (first.has_plan()) cache->keep(key, first.take_plan());
}

}  // namespace etl_like::detail
