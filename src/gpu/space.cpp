// Shared ownership of device memory.
#include "etl_like/gpu/space.hpp"

#include "api.hpp"

namespace etl_like::gpu {

buffer device::allocate(std::size_t bytes) {
  // Never null, which a tensor would take for having no storage, and so no shape.
  void* const memory = detail::device::allocate(bytes == 0 ? 1 : bytes);
  try {
    return buffer::adopt(memory, [memory, owner = detail::device::current_device()] {
      const detail::device::device_scope on(owner);
      detail::device::deallocate(memory);
    });
  } catch (...) {
    detail::device::deallocate(memory);
    throw;
  }
}

}  // namespace etl_like::gpu
