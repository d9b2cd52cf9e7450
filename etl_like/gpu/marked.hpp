// Makes it a compile error to give a kernel a function or reducer that is not marked ETL_LIKE_FN. nvcc insists on the
// mark only where a device function makes the call itself, so these hold calls that are never executed.
#pragma once

#include "etl_like/gpu/vendor.hpp"
#include "etl_like/op/user.hpp"

namespace etl_like::detail::device {

template <class Op, class... Ts>
ETL_LIKE_DEVICE void require_etl_like_fn([[maybe_unused]] const Op& op, [[maybe_unused]] const Ts&... arguments) {
  if constexpr (std::is_base_of_v<user_reducer_tag, Op>) {
    const auto& own = op.holder.get();
    if (false) {
      typename Op::state state = own.identity();
      state = own.step(state, typename Op::input{});
      state = own.merge(state, state);
      static_cast<void>(own.finish(state, index_t{}));
    }
  } else if constexpr (users_own<Op>) {
    if (false) static_cast<void>(op.holder.get()(arguments...));
  }
}

}  // namespace etl_like::detail::device
