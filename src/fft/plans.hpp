// FFTW's plans for one line, which any number of threads may run at once.
#pragma once

#include <memory>

#include "etl_like/fft/lines.hpp"

namespace etl_like::detail::cpu {

template <class Real>
class line_plan {
 public:
  // It is found among the latest, or else made.
  static std::shared_ptr<const line_plan> of(transform_kind kind, index_t length);

  line_plan(transform_kind kind, index_t length);
  line_plan(const line_plan&) = delete;
  ~line_plan();

  // Whether a line may start here.
  static bool is_aligned(index_t address);
  // The two must not overlap. to_real spoils its operand.
  void run(index_t to, index_t from) const;

 private:
  transform_kind kind_;
  index_t length_;
  void* plan_;
};

}  // namespace etl_like::detail::cpu
