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

template <class C>
void launch_terms(std::span<const scaled_term> terms, const strided_result& to) {
  using kind = map_stage<term_list<C>>;
  kind stage{};
  stage.tree.result = to.type;
  for (const scaled_term& t : terms) {
    stage.tree.scales[stage.tree.count] = static_cast<C>(t.scale);
    stage.tree.types[stage.tree.count++] = t.type == dtype::boolean ? dtype::uint8 : t.type;
  }
  const stage_type type = terms_stage_type(backend<gpu::device>::kernels<kind>(), sizeof(stage), to.type);
  program p(the_tiler);
  bind_terms(p, type, &stage, terms, term_list<C>::operands - stage.tree.count, to);
  const stage_type* const types[] = {&type};
  p.assign_kernel(0, kernels_for(stage_list<kind>{}), types);
  run(p);
}

template <class C>
void add_terms_in(std::span<const scaled_term> terms, const strided_result& to) {
  constexpr std::size_t room = term_list<C>::operands;
  if (terms.size() <= room) return launch_terms<C>(terms, to);

  const scratch total(static_cast<std::size_t>(checked_count("scaled_sum", to.shape, sizeof(C))) * sizeof(C));
  scaled_term carried{1, dtype_of<C>, total.get(), {}, {}};
  index_t stride = 1;
  for (std::size_t axis = to.shape.size(); axis-- > 0; stride *= to.shape[axis]) carried.strides[axis] = stride;
  std::vector<scaled_term> batch;
  for (const scaled_term& t : terms) {
    if (batch.size() == room) {
      launch_terms<C>(batch, {total.get(), dtype_of<C>, to.shape, carried.strides});
      batch.assign(1, carried);
    }
    batch.push_back(t);
  }
  launch_terms<C>(batch, to);
}

}  // namespace

void add_terms(std::span<const scaled_term> terms, const strided_result& to) {
  needs_double(terms, to.type) ? add_terms_in<double>(terms, to) : add_terms_in<float>(terms, to);
}

}  // namespace etl_like::detail::device
