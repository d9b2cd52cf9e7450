// The GPU's lowering: one kernel for each formula, which the compiled scheduler launches as often as the shapes need.
#pragma once

#include "etl_like/gpu/space.hpp"
#include "etl_like/gpu/stage_facts.hpp"
#include "etl_like/plan/explanation.hpp"
#include "etl_like/plan/program.hpp"

#if defined(__CUDACC__) || defined(__HIPCC__) || defined(ETL_LIKE_GPU_VENDOR_HEADER)
/// Whether this file's compiler can build kernels.
#define ETL_LIKE_GPU_KERNELS 1
#include "etl_like/gpu/program_kernel.hpp"
#include "etl_like/gpu/scan.hpp"
#else
#define ETL_LIKE_GPU_KERNELS 0
#endif

namespace etl_like::detail::device {

// Stage i is kind kinds[i] of `kernel`, unless it only copies: the library has a kernel for that.
void run_program(const program& p, const void* kernel, const int* kinds);
explanation explain_program(const program& p);

template <class Stage>
inline constexpr bool only_copies = std::same_as<Stage, map_stage<read<typename Stage::result>>>;

// Each type of stage once, so that a repeat adds no code.
template <class Found, class... Stages>
struct distinct_kinds {
  using type = Found;
};
template <class... Found, class Stage, class... Rest>
struct distinct_kinds<stage_list<Found...>, Stage, Rest...>
    : distinct_kinds<std::conditional_t<only_copies<Stage> || one_of<Stage, Found...>, stage_list<Found...>,
                                        stage_list<Found..., Stage>>,
                     Rest...> {};

template <class Stage, class... Kinds>
constexpr int place_among(stage_list<Kinds...>) {
  const bool matches[] = {std::same_as<Stage, Kinds>..., true};
  int place = 0;
  while (!matches[place]) ++place;
  return place;
}

#if !ETL_LIKE_GPU_KERNELS
template <class... Ts>
const void* program_kernel(Ts...) {
  static_assert(never<Ts...>, "etl_like: a formula on GPU tensors is a kernel; compile this file with nvcc or hipcc");
  return nullptr;
}

template <class... Ts>
void scan_lines(Ts... arguments) {
  program_kernel(arguments...);
}
#endif

}  // namespace etl_like::detail::device

namespace etl_like::detail {

template <>
struct backend<gpu::device> {
  // Computing a subtree again costs a GPU less than passing it through memory.
  static constexpr bool shares_subtrees = false;

  template <class Stage>
  static constexpr const void* kernels() {
    return &device::facts_of<Stage>;
  }

  template <class... Stages>
  static void run(const program& p, stage_list<Stages...>) {
    using kinds = typename device::distinct_kinds<stage_list<>, Stages...>::type;
    static constexpr int places[] = {device::place_among<Stages>(kinds{})...};
    if constexpr (std::same_as<kinds, stage_list<>>) {
      device::run_program(p, nullptr, places);
    } else {
      device::run_program(p, device::program_kernel(kinds{}), places);
    }
  }

  template <class... Stages>
  static explanation explain(const program& p, stage_list<Stages...>) {
    return device::explain_program(p);
  }

  template <class Reducer, class T>
  static void scan(const Reducer& reducer, T* data, index_t outer, index_t length, index_t inner) {
    using stored = std::conditional_t<complex_number<T>, compute_t<T>, T>;
    device::scan_lines(reducer, reinterpret_cast<stored*>(data), outer, length, inner);
  }
};

}  // namespace etl_like::detail
