// Hashes a variable's elements, so that `recompute` can compare two results without bringing them to the host.
#include "etl_like/gpu/tensor.hpp"
#include "etl_like/grad/tape.hpp"

namespace etl_like::detail::device {

// No element that has a gradient is smaller than two bytes.
void fingerprint(const void* data, std::size_t bytes, std::uint64_t* result) {
  const auto words = gpu::borrow(static_cast<const std::uint16_t*>(data), static_cast<index_t>(bytes / 2));
  const auto hashes = make_map<std::uint64_t>("recompute", random_bits_fn{}, cast<std::uint64_t>(words),
                                              cast<std::uint64_t>(counter_node<1>(words.shape(), {1})));
  gpu::view<std::uint64_t, 0>(result, {}, {}).assign(sum(hashes));
}

}  // namespace etl_like::detail::device
