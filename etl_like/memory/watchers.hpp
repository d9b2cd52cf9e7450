// A watcher, such as an optimiser, stands for a tensor and not just for its present elements. So the tensor keeps
// watched storage if it can, and otherwise says that it has replaced it.
#pragma once

#include "etl_like/memory/buffer.hpp"

namespace etl_like::detail {

// Of a tensor's storage.

buffer watcher_of(const buffer& storage);

inline bool is_watched(const buffer& storage) {
  return control_of(storage) != nullptr && control_of(storage)->watchers.load(std::memory_order_relaxed) > 0;
}
inline bool is_linked(const buffer& storage) { return is_watched(storage) && control_of(storage)->lost_by == nullptr; }

inline void leave_storage(const buffer& storage, const void* tensor) { control_of(storage)->lost_by = tensor; }
inline void return_to_storage(const buffer& storage, const void* tensor) {
  if (is_watched(storage) && control_of(storage)->lost_by == tensor) control_of(storage)->lost_by = nullptr;
}

// Of a watcher.

inline control_block& watched_by(const buffer& watcher) { return *static_cast<control_block*>(watcher.data()); }
inline bool has_lost_its_tensor(const buffer& watcher) { return watched_by(watcher).lost_by != nullptr; }
inline bool has_only_watchers(const buffer& watcher) {
  return watched_by(watcher).owners == watched_by(watcher).watchers;
}

}  // namespace etl_like::detail
