// A variable's elements, and the values that backward passes keep of them.
#pragma once

#include <mutex>
#include <optional>

#include "etl_like/grad/tape.hpp"

namespace etl_like::detail {

// Dense elements as they were in the forward pass.
struct snapshot {
  buffer storage;
  std::size_t bytes = 0;
  std::optional<std::uint64_t> checksum{};  // if they lie where a user may write them unseen

  bool is_intact() const;
};

// Snapshots share its storage, until an assignment to it makes them take a copy.
class cell : public buffer::control {
 public:
  const storage_kind& kind;
  const std::vector<index_t> shape;
  const int element_bytes;

  static buffer allocate(const storage_kind& kind, extents_ref shape, int element_bytes);
  static cell& of(const buffer& handle) { return static_cast<cell&>(*handle.block()); }

  std::shared_ptr<const snapshot> keep();
  void expose();

 private:
  cell(const storage_kind& own_kind, extents_ref extents, int size);

  void leave_snapshots();

  std::size_t bytes_;
  buffer storage_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<snapshot>> snapshots_;
  bool is_exposed_ = false;
};

}  // namespace etl_like::detail
