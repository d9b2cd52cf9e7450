// The kernels of cpu/compiled.hpp, for registers of ETL_LIKE_COMPILED_BYTES.
#include "etl_like/cpu/compiled.hpp"

namespace etl_like::detail::compiled {

template <int Bytes>
constinit const typename stages<Bytes>::tables stages<Bytes>::all =
    []<class... Stages>(stage_list<Stages...>) { return tables{{cpu_kernels<Stages>::table...}}; }(common_stages{});

template struct stages<ETL_LIKE_COMPILED_BYTES>;

}  // namespace etl_like::detail::compiled
