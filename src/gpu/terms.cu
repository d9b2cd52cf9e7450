// The GPU kernel of a scaled sum of a list: a stage whose operands' types and count are in its payload.
#include "etl_like/primitives/terms.hpp"

#include "etl_like/gpu/backend.hpp"

namespace etl_like::detail::device {

// Adds in C. A longer list takes several launches, which carry the total in C, so the bits are the same.
template <class C>
struct term_list {
  using value_type = C;
  static constexpr int operands = 8;

  C scales[operands];
  dtype types[operands], result;
  int count;
};

// Calls f(T{}) with the real type that `type` names, unless C is too narrow for it to have been chosen.
template <class C, class F>
ETL_LIKE_DEVICE void with_type(dtype type, F f) {
  const auto any_of = [&]<class... Ts>(Ts... values) { return ((type == dtype_of<Ts> && (f(values), true)) || ...); };
  if (any_of(float{}, bfloat16{}, half{}, std::int8_t{}, std::uint8_t{}, std::int32_t{}, std::int16_t{},
             std::uint16_t{}, std::uint32_t{}))
    return;
  if constexpr (sizeof(C) == 8) any_of(double{}, std::int64_t{}, std::uint64_t{});
}

// The overload that program_body finds for this kind of stage.
template <class C>
ETL_LIKE_DEVICE void run_step(const step_header& step, const map_stage<term_list<C>>& stage) {
  using kind = map_stage<term_list<C>>;
  constexpr int operands = term_list<C>::operands, result = operands + result_track, size = tile_of<kind>::type::size;
  const term_list<C>& list = stage.tree;
  const index_t begin = step.span * block_index(), end = span_end(step, begin);
  ETL_LIKE_NO_UNROLL
  for (index_t kept = begin + thread_index(); kept < end; kept += tuning::threads) {
    auto p = position<operands>::of_kept(step, kept);
    const auto here = tile_at<kind>(step, p);
    C totals[size];
    ETL_LIKE_UNROLL
    for (int i = 0; i < size; ++i) totals[i] = -C(0);

    ETL_LIKE_NO_UNROLL
    for (int k = 0; k < list.count; ++k) {
      with_type<C>(list.types[k], [&]<class T>(T) {
        const auto in = here.tile.template load<T>(here.tracks[k], p.at[0]).unpacked();
        ETL_LIKE_UNROLL
        for (int i = 0; i < size; ++i) totals[i] += simd::rounded_product(static_cast<C>(in.at[i]), list.scales[k]);
      });
      // Shifting the addresses down lets this loop stay rolled, with all of them in registers.
      ETL_LIKE_UNROLL
      for (int i = 1; i < operands; ++i) p.at[i - 1] = p.at[i];
    }

    with_type<C>(list.result, [&]<class T>(T) {
      values<compute_t<T>, size> out;
      ETL_LIKE_UNROLL
      for (int i = 0; i < size; ++i)
        out.at[i] = std::conditional_t<integer<T>, saturate_cast_fn<T>, cast_fn<T>>{}(totals[i]);
      here.tile.template store<T>(here.tracks[result], p.at[result], out);
    });
  }
}

namespace {

// Replaces the operands from `first`, which are the list's, by their sum.
template <class C>
void close_list(program& p, int first, const term_list<C>& list, extents_ref shape) {
  using kind = map_stage<term_list<C>>;
  const auto of_size = [](int bytes) { return terms_stage_type<kind>(backend<gpu::device>::kernels<kind>(), bytes); };
  static const stage_type types[] = {of_size(1), of_size(2), of_size(4), of_size(8)};
  const stage_type* const own[] = {&types[std::countr_zero(size_of(list.result))]};
  const kind payload{list};
  p.insert_unused(p.pending(), list.operands - list.count);
  p.close_map(first, *own[0], &payload, shape);
  p.assign_kernel(0, kernels_for(stage_list<kind>{}), own);
}

template <class C>
void push_sum_in(program& p, std::span<const scaled_term> terms, dtype result, extents_ref shape) {
  const int first = p.pending();
  term_list<C> list{};
  for (const scaled_term& t : terms) {
    if (list.count == list.operands) {
      list.result = dtype_of<C>;
      close_list(p, first, list, shape);
      list = {{1}, {dtype_of<C>}, {}, 1};
    }
    push_terms(p, {&t, 1}, shape);
    list.scales[list.count] = static_cast<C>(t.scale);
    list.types[list.count++] = t.type == dtype::boolean ? dtype::uint8 : t.type;
  }
  list.result = result;
  close_list(p, first, list, shape);
}

}  // namespace

void push_scaled_sum(program& p, std::span<const scaled_term> terms, dtype result, extents_ref shape) {
  needs_double(terms, result) ? push_sum_in<double>(p, terms, result, shape)
                              : push_sum_in<float>(p, terms, result, shape);
}

}  // namespace etl_like::detail::device
