// Multiplies matrices on the calling thread. One operand is packed into *panels*, a few vectors wide, that stay in
// cache. The other is read as it lies, an element at a time, so a weight is never copied.
#pragma once

#include "etl_like/cpu/kernel_table.hpp"
#include "etl_like/cpu/tuning.hpp"
#include "kernels.hpp"

namespace etl_like::detail::cpu {

struct narrow_matrices;

// Stands for a product's b, where that is no matrix in memory.
class panel_source {
 public:
  // Writes `depth` rows from `top` and `width` columns from `left`, as product_kernels::pack does.
  virtual void pack(const product_kernels& kernels, const matrix& to, index_t top, index_t depth, index_t left,
                    index_t width) = 0;

 protected:
  ~panel_source() = default;
};

// How many products in a row will read each operand, which stays unchanged for as long as the multiplier lives.
struct reuse {
  index_t of_a = 1, of_b = 1;
};

// Whether it is quicker for the lanes to run along m, and for a to be packed, with registers of this many lanes.
bool prefers_lanes_along_m(const matrices& p, reuse times, index_t lanes);

class multiplier {
 public:
  explicit multiplier(const tuning& sizes) : sizes_(sizes) {}

  // c is float, double or complex. a and b have a factor's type for a real c, or have a complex c's type.
  void multiply(const matrices& p, reuse times = {});
  void multiply(const matrix_series& series, reuse times = {});
  // p.b only tells one source from another.
  void multiply(const matrices& p, panel_source& b, index_t times);
  // With a source, which packs the transpose of x, p.x only tells one from another. x stays unchanged, as above.
  void multiply(const narrow_matrices& p, panel_source* x);

  // Call it when an operand that was to be read again has changed.
  void forget() { kept_ = {}; }

  const tuning& sizes() const { return sizes_; }
  const product_kernels& kernels(dtype type) const { return product_kernels_for(type, sizes_.register_bytes); }

  // Memory for the caller, which lasts until the next call of this.
  index_t scratch(index_t bytes) { return callers_.at_least(bytes); }

  // An object for the caller, made at the first call. Every call must be for the same one.
  template <class T, class... Args>
  T& companion(const Args&... args) {
    if (companion_.data() == nullptr) companion_ = boxed(T(args...));
    return unboxed<T>(companion_);
  }

  // About the most that one holds, to pack this many columns of `k` terms into elements of `size` bytes.
  static index_t most_bytes(index_t columns, index_t k, index_t size, const tuning& sizes);

 private:
  class panel_walk;
  class narrow_walk;

  struct room {
    buffer memory;
    index_t bytes = 0;

    index_t at_least(index_t wanted);
  };

  struct packed_operand {
    matrix b;
    index_t n, k;
    bool has_dots, is_shallow;

    bool operator==(const packed_operand&) const = default;
  };

  void multiply_complex(const matrices& p);

  const tuning& sizes_;
  room panels_, strip_, complex_, callers_;
  buffer companion_;
  packed_operand kept_{};  // what `panels_` holds whole, if anything
};

}  // namespace etl_like::detail::cpu
