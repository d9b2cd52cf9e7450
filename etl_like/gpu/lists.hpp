// Runs a body on each array of a list, with as many arrays in a launch as a kernel's argument holds.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "etl_like/gpu/launch.hpp"
#include "etl_like/gpu/tuning.hpp"

namespace etl_like::detail::device {

inline unsigned listed_blocks(index_t size) {
  return static_cast<unsigned>(
      std::min((size + tuning::listed_elements - 1) / tuning::listed_elements, tuning::listed_blocks));
}

template <class Body>
struct list_body {
  static constexpr int max_threads = tuning::threads;
  static constexpr int capacity = (max_body_bytes - 2 * alignof(Body)) / (sizeof(Body) + sizeof(unsigned));

  alignas(Body) unsigned char bodies[capacity * sizeof(Body)];
  unsigned ends[capacity];  // of each body's blocks
  int count;

  ETL_LIKE_DEVICE void operator()() const {
    int low = 0;
    for (int high = count - 1; low < high;) {
      const int middle = (low + high) / 2;
      if (ends[middle] <= block_index()) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    const unsigned start = low == 0 ? 0 : ends[low - 1];
    const Body own = reinterpret_cast<const Body*>(bodies)[low];
    own.run(index_t{block_index() - start} * max_threads + thread_index(), index_t{ends[low] - start} * max_threads);
  }
};

// Every thread of an array's blocks calls body.run(first, step), and takes the elements first, first + step, ... up to
// body.size.
template <class Body>
void each_array(const std::vector<Body>& bodies, std::size_t shared_bytes = 0) {
  static_assert(std::is_trivially_copyable_v<Body>);
  for (auto next = bodies.begin(); next != bodies.end();) {
    list_body<Body> list{};
    unsigned blocks = 0;
    for (; next != bodies.end() && list.count != list.capacity; ++next) {
      std::memcpy(list.bodies + list.count * sizeof(Body), &*next, sizeof(Body));
      list.ends[list.count++] = blocks += listed_blocks(next->size);
    }
    if (blocks > 0) launch(list, blocks, tuning::threads, shared_bytes);
  }
}

}  // namespace etl_like::detail::device
