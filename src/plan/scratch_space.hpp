// Lays out scratch memory before it exists, handing out again what is no longer needed.
#pragma once

#include "etl_like/core/element.hpp"
#include "etl_like/core/inline_vector.hpp"

namespace etl_like::detail {

class scratch_space {
 public:
  explicit scratch_space(index_t alignment) : alignment_(alignment) {}

  // The bytes that the whole needs.
  index_t size() const { return size_; }

  // Returns an offset: that of the smallest free piece that is large enough, or of a new one.
  index_t take(index_t bytes) {
    piece* best = nullptr;
    for (piece& p : pieces_) {
      if (p.is_free && p.bytes >= bytes && (best == nullptr || p.bytes < best->bytes)) best = &p;
    }
    if (best == nullptr) {
      best = pieces_.extend();
      *best = {size_, (bytes + alignment_ - 1) / alignment_ * alignment_, true};
      size_ += best->bytes;
    }
    best->is_free = false;
    return best->offset;
  }

  void give_back(index_t offset) {
    for (piece& p : pieces_) p.is_free |= p.offset == offset;
  }

 private:
  struct piece {
    index_t offset, bytes;
    bool is_free;
  };

  inline_vector<piece, 16> pieces_;
  index_t alignment_, size_ = 0;
};

}  // namespace etl_like::detail
