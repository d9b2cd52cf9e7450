// A variable's elements, and the values that backward passes keep of them.
#pragma once

#include <mutex>

#include "fork_safe_mutex.hpp"
#include "region.hpp"

namespace etl_like::detail {

inline memory_span span_of(const buffer& storage, std::size_t bytes) {
  return {as_address(storage.data()), as_address(storage.data()) + static_cast<index_t>(bytes)};
}

// Dense elements as they were in the forward pass.
struct snapshot {
  buffer storage;
  std::size_t bytes = 0;
  std::optional<std::uint64_t> checksum{};  // if they lie where a user may write them unseen

  bool is_intact() const;
  memory_span memory() const { return span_of(storage, bytes); }
};

// Snapshots share its storage, until an assignment to it makes them take a copy.
class cell : public control_block {
 public:
  const storage_kind& kind;
  const std::vector<index_t> shape;

  static buffer allocate(const storage_kind& kind, extents_ref shape);
  // The elements of `base`, but for a part. Nothing is written until `settle`: by then the temporaries of the
  // assignment have gone, and if nothing else reads `base`, its storage is taken and not copied.
  static buffer patched(buffer base, region part, buffer values);
  static cell& of(const buffer& handle) { return static_cast<cell&>(*control_of(handle)); }

  // Sets `data`, which every other member needs.
  void settle();

  std::shared_ptr<const snapshot> keep();
  void fingerprint(std::uint64_t* result) const { kind.fingerprint(data, bytes_, result); }
  memory_span memory() const { return span_of(storage_, bytes_); }

  // Someone may now write single elements. That is looked for at each use while a handle lasts, and else once a pass.
  void expose();
  static buffer handle_to(const buffer& own);

  // Its history holds only as long as its elements stay as they are.
  void mark_recorded() { is_recorded_ = true; }
  void require_as_recorded();

 private:
  struct patch {
    region part;
    buffer values;
  };
  // An earlier cell, and the patches that bring its elements up to date.
  struct ancestor {
    buffer cell;
    std::vector<patch> patches{};
    index_t elements = 0;  // in the patches
  };

  cell(const storage_kind& own_kind, extents_ref extents);

  bool is_unread() const { return owners == 1 && control_of(storage_)->owners == 1; }
  void leave_snapshots();

  std::size_t bytes_;
  buffer storage_;
  fork_safe_mutex mutex_;
  std::optional<ancestor> base_;   // until it is settled
  std::optional<ancestor> spare_;  // one that had to be copied. A loop that names a part takes turns with the two.
  std::atomic<bool> is_settled_{true}, may_be_written_{false};
  std::vector<std::weak_ptr<snapshot>> snapshots_;
  bool is_exposed_ = false, is_recorded_ = false, was_written_ = false;
  std::optional<std::uint64_t> recorded_checksum_;
  std::atomic<int> handles_{0};
  bool unseen_by_snapshots_ = false, unseen_by_history_ = false;  // there has been a handle since their last checksum
};

}  // namespace etl_like::detail
