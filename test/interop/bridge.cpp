// A C interface through which against_python.py passes DLPack tensors to the library and back.
#include <etl_like/dlpack.hpp>

#include "interop/versioned.hpp"

namespace el = etl_like;

namespace {

// Tries each element type in turn, since a refused tensor stays ours. Returns null if none fits.
template <class Managed>
Managed* transposed(Managed* managed) {
  Managed* result = nullptr;
  for (int code = 0; result == nullptr && code <= static_cast<int>(el::dtype::complex128); ++code) {
    try {
      result = el::detail::visit_dtype(static_cast<el::dtype>(code), [&]<class T>(std::type_identity<T>) {
        return el::to_dlpack<Managed>(el::transpose(el::from_dlpack<T, 2>(managed)));
      });
    } catch (const std::invalid_argument&) {
      continue;
    }
  }
  return result;
}

}  // namespace

extern "C" {

void* transpose_legacy(DLManagedTensor* managed) { return transposed(managed); }

void* transpose_versioned(DLManagedTensorVersioned* managed) { return transposed(managed); }

void* column_sums(DLManagedTensorVersioned* managed) {
  const el::tensor<float, 1> sums = el::sum<0>(el::from_dlpack<const float, 2>(managed));
  return el::to_dlpack<DLManagedTensorVersioned>(sums);
}
}
