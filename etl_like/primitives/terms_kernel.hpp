// The CPU kernel of a stage with a run-time number of operands: a scaled sum of a list.
#pragma once

#include <algorithm>

#include "etl_like/cpu/lanes.hpp"
#include "etl_like/primitives/terms.hpp"
#include "etl_like/simd/load_as.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Adds in C terms whose types are among Sources. It leaves the totals in a buffer, so every result type shares it.
template <class C, class... Sources>
struct term_adder {
  using widths = loop_widths<sizeof(C)>;
  static constexpr int width = widths::main;
  static constexpr index_t strip = 128;
  using lanes = simd::lanes_t<C, width>;

  // Columns [begin, end) of one row, at most a strip. The buffer has room for a last, partial vector.
  ETL_LIKE_FLATTEN __attribute__((noinline)) static void add(const cpu::block& b, index_t row, index_t begin,
                                                             index_t end, C* totals) {
    const auto terms = *static_cast<const std::span<const scaled_term>*>(b.payload);
    for (index_t column = begin; column < end; column += width) {
      lanes total = -C(0);  // which, unlike +0, changes no value that it is added to
      const cpu::block_operand* operand = b.operands;
      for (const scaled_term& term : terms) {
        const std::byte* from = to_pointer(operand->at + row * operand->row_step + column * operand->column_step);
        alignas(64) std::byte staged[width * sizeof(C)];
        if (__builtin_expect(operand->column_step == 0 || end - column < width, 0))
          from = stage(staged, from, term.type, operand->column_step, end - column);
        total = total + simd::rounded_product(load<Sources...>(term.type, from), lanes(static_cast<C>(term.scale)));
        ++operand;
      }
      simd::store<C>(reinterpret_cast<std::byte*>(totals + (column - begin)), total);
    }
  }

 private:
  template <class T, class... Rest>
  static ETL_LIKE_INLINE lanes load([[maybe_unused]] dtype type, const std::byte* from) {
    if constexpr (sizeof...(Rest) > 0) {
      if (type != dtype_of<T>) return load<Rest...>(type, from);
    }
    return simd::load_as<C, T, width>(from);
  }

  // A whole vector from the end of a row, or from one element that is broadcast.
  __attribute__((noinline)) static const std::byte* stage(std::byte* to, const std::byte* from, dtype type,
                                                          index_t step, index_t count) {
    const std::size_t bytes = size_of(type);
    if (step == 0) {
      for (std::size_t i = 0; i < width; ++i) std::memcpy(to + i * bytes, from, bytes);
    } else {
      std::memset(to, 0, width * sizeof(C));
      std::memcpy(to, from, static_cast<std::size_t>(count) * bytes);
    }
    return to;
  }
};

template <class Out, class C, class... Sources>
struct terms_kernel {
  using adder = term_adder<C, Sources...>;
  static constexpr int width = adder::width;
  static constexpr index_t size = sizeof(Out);

  ETL_LIKE_FLATTEN static void map(const cpu::block& b) {
    const bool stream = b.stream;
    alignas(64) C totals[adder::strip];
    for (index_t row = 0; row < b.rows; ++row) {
      for (index_t begin = 0; begin < b.columns; begin += adder::strip) {
        const index_t count = std::min(adder::strip, b.columns - begin);
        adder::add(b, row, begin, begin + count, totals);
        std::byte* to = to_pointer(b.result.at + row * b.result.row_step + begin * size);
        for (index_t i = 0; i < count; i += width, to += width * size) {
          const auto value = converted(simd::load<C, width>(reinterpret_cast<const std::byte*>(totals + i)));
          if (count - i < width) {
            simd::store<Out>(to, value, static_cast<int>(count - i));
          } else {
            stream ? simd::stream<Out>(to, value) : simd::store<Out>(to, value);
          }
        }
      }
    }
  }

  static constexpr cpu::kernel_table table = [] {
    cpu::kernel_table kernels{};
    kernels.lanes = adder::widths::in_register;
    kernels.step = width;
    kernels.map = map;
    return kernels;
  }();
  static constexpr stage_type type = terms_stage_type<std::span<const scaled_term>>(&table, size);

 private:
  template <class L>
  static ETL_LIKE_INLINE auto converted(L total) {
    return std::conditional_t<integer<Out>, saturate_cast_fn<Out>, cast_fn<Out>>{}(total);
  }
};

// Source is the type of every term, or void if they may differ.
template <class Out, class Source>
const stage_type& stage_for_terms([[maybe_unused]] std::span<const scaled_term> terms) {
  using std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t, std::uint32_t,
      std::uint64_t;
  if constexpr (!std::is_void_v<Source>) {
    return terms_kernel<Out, std::conditional_t<sizeof(Out) == 8 || sizeof(Source) == 8, double, float>, Source>::type;
  } else {
    if constexpr (sizeof(Out) < 8) {
      if (!needs_double(terms, dtype_of<Out>)) {
        return terms_kernel<Out, float, float, bfloat16, half, int8_t, uint8_t, int32_t, int16_t, uint16_t, uint32_t,
                            bool>::type;
      }
    }
    return terms_kernel<Out, double, double, float, bfloat16, half, int8_t, uint8_t, int32_t, int16_t, uint16_t,
                        uint32_t, int64_t, uint64_t, bool>::type;
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
