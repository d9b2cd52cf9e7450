// What the runner's parts share: executing a grid, and exchanging bytes within a warp.
#pragma once

#include <array>
#include <cstddef>
#include <functional>

struct CUstream_st;

namespace runner {

// As a float this is NaN, and as an integer -1.
inline constexpr int poison = 0xff;

// Throws std::runtime_error if the kernel diverges, traps or throws.
void run_grid(unsigned blocks, int threads, std::size_t shared_bytes, const std::function<void()>& body);

// Queues the work of one call of a vendor's library. False if the device has failed.
bool call_library(CUstream_st* stream, std::function<void()> work);

using lane_message = std::array<float, 8>;

// Waits for the whole warp to arrive with the same `operation`, and returns every lane's message.
const lane_message* gather_warp(int operation, const lane_message& mine);

}  // namespace runner
