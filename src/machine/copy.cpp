// Gathers and scatters, so that formulas' kernels need handle only adjacent elements.
#include "copy.hpp"

#include "copy_kernels.hpp"
#include "processor.hpp"

namespace etl_like::detail::cpu {
namespace {

template <int Bytes>
constexpr kernel_table copy_table{
    1,       1,       [](const block& b) { copy_block(b.result, b.operands[0], b.rows, b.columns, Bytes); },
    0,       nullptr, nullptr,
    nullptr, nullptr, nullptr,
    true};

template <int Bytes>
constexpr stage_type copy_stage{stage_kind::map, &copy_table<Bytes>, nullptr, "copy", 0, Bytes, 2, true};

}  // namespace

const stage_type& copy_type(int bytes) {
  static constexpr std::array types{copy_stage<1>, copy_stage<2>, copy_stage<4>, copy_stage<8>, copy_stage<16>};
  return types.at(static_cast<std::size_t>(std::countr_zero(static_cast<unsigned>(bytes))));
}

const kernel_table& copy_kernels(int bytes) { return *static_cast<const kernel_table*>(copy_type(bytes).kernels); }

void copy_block(const block_operand& to, const block_operand& from, index_t rows, index_t columns, int bytes) {
  const auto* const of_size = with_widest<compiled_copies>(64, [](auto kernels) { return +kernels.of_size; });
  of_size[std::countr_zero(static_cast<unsigned>(bytes))](to, from, rows, columns);
}

}  // namespace etl_like::detail::cpu
