// Keeps a forward pass's values whole when their variable is written, or else notices that they are not.
#include "cell.hpp"

#include <cstring>

namespace etl_like::detail {
namespace {

// Fletcher's two sums on eight lanes, so that it runs at the speed of memory. Each word is folded first, or an even
// number of changed signs would cancel.
std::uint64_t checksum_of(const void* data, std::size_t bytes) {
  using line = std::array<std::uint64_t, 8>;
  line sums{}, weighted{}, words{};
  const auto add = [&] {
    for (std::size_t lane = 0; lane < words.size(); ++lane)
      weighted[lane] += sums[lane] += words[lane] ^ (words[lane] >> 32);
  };
  const auto* next = static_cast<const std::byte*>(data);
  for (; bytes >= sizeof words; bytes -= sizeof words, next += sizeof words) {
    std::memcpy(words.data(), next, sizeof words);
    add();
  }
  host::copy(words.data(), next, bytes);
  add();
  std::uint64_t all = 0;
  for (std::size_t lane = 0; lane < words.size(); ++lane) {
    for (const std::uint64_t sum : {sums[lane], weighted[lane]}) all = hash_index::mix(all, static_cast<index_t>(sum));
  }
  return all;
}

}  // namespace

bool snapshot::is_intact() const { return !checksum || *checksum == checksum_of(storage.data(), bytes); }

cell::cell(const storage_kind& own_kind, extents_ref extents, int size)
    : control{nullptr, [](control* self) noexcept { delete static_cast<cell*>(self); }},
      kind(own_kind),
      shape(extents.begin(), extents.end()),
      element_bytes(size),
      bytes_(static_cast<std::size_t>(checked_count("variable", extents, static_cast<std::size_t>(size)) * size)),
      storage_(kind.backend.allocate(bytes_)) {
  data = storage_.data();
  before_write = [](control* self) { static_cast<cell*>(self)->leave_snapshots(); };
}

buffer cell::allocate(const storage_kind& kind, extents_ref shape, int element_bytes) {
  return buffer(new cell(kind, shape, element_bytes));
}

std::shared_ptr<const snapshot> cell::keep() {
  const std::lock_guard lock(mutex_);
  const auto checksum = is_exposed_ ? std::optional(checksum_of(data, bytes_)) : std::nullopt;
  if (auto last = snapshots_.empty() ? nullptr : snapshots_.back().lock(); last && last->checksum == checksum)
    return last;
  if (snapshots_.size() == snapshots_.capacity())
    std::erase_if(snapshots_, [](const auto& old) { return old.expired(); });
  auto fresh = std::make_shared<snapshot>(snapshot{storage_, bytes_, checksum});
  snapshots_.push_back(fresh);
  return fresh;
}

// The host cannot write single elements of a GPU's.
void cell::expose() {
  if (!kind.is_host) return;
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_exposed_, true) || snapshots_.empty()) return;
  if (const auto only = snapshots_.back().lock()) only->checksum = checksum_of(data, bytes_);
}

void cell::leave_snapshots() {
  const std::lock_guard lock(mutex_);
  buffer copy;
  for (const auto& weak : snapshots_) {
    const auto own = weak.lock();
    if (!own) continue;
    if (copy.data() == nullptr) {
      copy = kind.backend.allocate(bytes_);
      kind.copy(copy.data(), data, bytes_);
    }
    own->storage = copy;
  }
  snapshots_.clear();
}

}  // namespace etl_like::detail
