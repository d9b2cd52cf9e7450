// Keeps a forward pass's values whole when their variable is written, or else notices that they are not.
#include "cell.hpp"

#include <algorithm>
#include <cstring>

namespace etl_like::detail {
namespace {

// Fletcher's two sums on eight lanes, so that it runs at the speed of memory. Each word is folded first, or an even
// number of changed signs would cancel.
std::uint64_t checksum_of(const void* data, std::size_t bytes) {
  using line = std::array<std::uint64_t, 8>;
  line sums{}, weighted{}, words{};
  const auto add = [&] {
#pragma GCC unroll 8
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

void fingerprint_on_host(const void* data, std::size_t bytes, std::uint64_t* result) {
  *result = checksum_of(data, bytes);
}

bool snapshot::is_intact() const { return !checksum || *checksum == checksum_of(storage.data(), bytes); }

cell::cell(const storage_kind& own_kind, extents_ref extents)
    : control_block{nullptr, [](control_block* self) noexcept { delete static_cast<cell*>(self); }},
      kind(own_kind),
      shape(extents.begin(), extents.end()),
      bytes_(static_cast<std::size_t>(
          checked_count("variable", extents, static_cast<std::size_t>(kind.element_bytes())) * kind.element_bytes())) {
  before_write = [](control_block* self) { static_cast<cell*>(self)->leave_snapshots(); };
}

buffer cell::allocate(const storage_kind& kind, extents_ref shape) {
  buffer handle = owning(new cell(kind, shape));
  cell& own = of(handle);
  own.storage_ = kind.backend.allocate(own.bytes_);
  own.data = own.storage_.data();
  return handle;
}

buffer cell::patched(buffer base, region part, buffer values) {
  buffer handle = owning(new cell(of(base).kind, of(base).shape));
  of(handle).base_ = {std::move(base), {{std::move(part), std::move(values)}}};
  of(handle).is_settled_ = false;
  return handle;
}

void cell::settle() {
  if (is_settled_) return;
  const std::lock_guard lock(mutex_);
  if (!base_) return;
  cell& base = of(base_->cell);
  std::optional<ancestor> spare = [&] {
    const std::lock_guard also(base.mutex_);
    return std::exchange(base.spare_, std::nullopt);
  }();
  const auto apply = [&](const patch& own) {
    copy_elements(kind, {storage_, own.part}, {own.values, region::whole(own.part.shape)});
  };
  if (base.is_unread()) {
    storage_ = base.storage_;
  } else if (spare && of(spare->cell).is_unread() && !of(spare->cell).is_exposed_) {
    storage_ = of(spare->cell).storage_;
    std::ranges::for_each(spare->patches, apply);
    spare = {base_->cell};
  } else {
    storage_ = kind.backend.allocate(bytes_);
    kind.copy(storage_.data(), base.data, bytes_);
    spare = {base_->cell};
  }
  const patch& latest = base_->patches[0];
  apply(latest);
  // Each patch costs at least this many elements of a copy.
  constexpr index_t least_elements = 1024;
  if (spare && (spare->elements += latest.part.size() + least_elements) < checked_count("variable", shape) / 2) {
    spare->patches.push_back(latest);
    spare_ = std::move(spare);
  }
  data = storage_.data();
  base_.reset();
  is_settled_ = true;
}

std::shared_ptr<const snapshot> cell::keep() {
  const std::lock_guard lock(mutex_);
  auto last = snapshots_.empty() ? nullptr : snapshots_.back().lock();
  if (!std::exchange(unseen_by_snapshots_, handles_ > 0) && last) return last;
  const auto checksum = is_exposed_ && kind.is_host ? std::optional(checksum_of(data, bytes_)) : std::nullopt;
  if (last && last->checksum == checksum) return last;
  if (snapshots_.size() == snapshots_.capacity())
    std::erase_if(snapshots_, [](const auto& old) { return old.expired(); });
  auto fresh = std::make_shared<snapshot>(snapshot{storage_, bytes_, checksum});
  snapshots_.push_back(fresh);
  return fresh;
}

// The host cannot write single elements of a GPU's.
void cell::expose() {
  const std::lock_guard lock(mutex_);
  spare_.reset();
  may_be_written_ = true;
  unseen_by_snapshots_ = unseen_by_history_ = kind.is_host;
  if (std::exchange(is_exposed_, true) || !kind.is_host) return;
  const auto only = snapshots_.empty() ? nullptr : snapshots_.back().lock();
  if (!only && !is_recorded_) return;
  recorded_checksum_ = checksum_of(data, bytes_);
  if (only) only->checksum = recorded_checksum_;
}

buffer cell::handle_to(const buffer& own) {
  struct handle : control_block {
    buffer target;
  };
  const auto release = [](control_block* self) noexcept {
    --of(static_cast<handle*>(self)->target).handles_;
    delete static_cast<handle*>(self);
  };
  buffer made = owning(new handle{{own.data(), release}, own});
  control_of(made)->before_write = [](control_block* self) { will_write(static_cast<handle*>(self)->target); };
  ++of(own).handles_;
  of(own).expose();
  return made;
}

void cell::require_as_recorded() {
  if (!is_recorded_ || !may_be_written_) return;
  const std::lock_guard lock(mutex_);
  if (std::exchange(unseen_by_history_, handles_ > 0) && recorded_checksum_)
    was_written_ |= *recorded_checksum_ != checksum_of(data, bytes_);
  if (was_written_) {
    throw std::logic_error(
        "variable: this value was computed from variables and then overwritten through value(), so its gradient would "
        "be wrong; assign to the variable itself, as in h[0] = 0");
  }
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
  may_be_written_ = was_written_ = true;
}

}  // namespace etl_like::detail
