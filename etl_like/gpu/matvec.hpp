// The product of a few vectors and a matrix, which costs what reading the matrix does. Each weight is loaded once, in
// a pack of 16 bytes, and serves all the vectors.
#pragma once

#include "etl_like/gpu/block.hpp"
#include "etl_like/gpu/launch.hpp"
#include "etl_like/gpu/matvec_grid.hpp"
#include "etl_like/gpu/tile.hpp"

namespace etl_like::detail::device {

using weight_pack = words_t<tuning::pack_bytes>;

// A layout of weights has:
//   outputs, terms                      how many of each a pack holds
//   start(p, place, slot), step(p)      the address of a slot's first pack, and the distance to the next
//   widened<N>(pack, slot, number)      a pack's weights, an output at a time
//   factors<N>(p, x, number)            the elements of a vector that they multiply

// Each output's terms are adjacent.
template <class W>
struct along_terms {
  static constexpr int outputs = 1, terms = tuning::pack_bytes / sizeof(W);

  bool are_vectors_packed = false;

  ETL_LIKE_DEVICE index_t start(const product& p, index_t place, index_t slot) const {
    return reinterpret_cast<index_t>(p.matrix<const W>(p.b, place) + slot * p.b.column);
  }
  ETL_LIKE_DEVICE index_t step(const product&) const { return tuning::pack_bytes; }

  template <class N>
  ETL_LIKE_DEVICE values<N, terms> widened(const weight_pack& pack, index_t, index_t) const {
    const auto stored = bit_cast<values<W, terms>>(pack);
    values<N, terms> wide;
    ETL_LIKE_UNROLL
    for (int i = 0; i < terms; ++i) wide.at[i] = N(compute_t<W>(stored.at[i]));
    return wide;
  }

  template <class N, class X>
  ETL_LIKE_DEVICE values<N, terms> factors(const product& p, const X* x, index_t number) const {
    constexpr int each = along_terms<X>::terms;
    values<N, terms> all;
    if (!are_vectors_packed) {
      ETL_LIKE_UNROLL
      for (int i = 0; i < terms; ++i) all.at[i] = N(compute_t<X>(x[(number * terms + i) * p.a.column]));
      return all;
    }
    ETL_LIKE_UNROLL
    for (int first = 0; first < terms; first += each) {
      const auto pack = load_global<weight_pack>(reinterpret_cast<index_t>(x + number * terms + first));
      const auto part = along_terms<X>{}.template widened<N>(pack, 0, 0);
      ETL_LIKE_UNROLL
      for (int i = 0; i < each; ++i) all.at[first + i] = part.at[i];
    }
    return all;
  }
};

// Each term's outputs are adjacent.
template <class W>
struct along_outputs : along_terms<W> {
  static constexpr int outputs = along_terms<W>::terms, terms = 1;

  ETL_LIKE_DEVICE index_t start(const product& p, index_t place, index_t slot) const {
    return reinterpret_cast<index_t>(p.matrix<const W>(p.b, place) + slot * outputs);
  }
  ETL_LIKE_DEVICE index_t step(const product& p) const { return p.b.row * index_t{sizeof(W)}; }

  template <class N, class X>
  ETL_LIKE_DEVICE values<N, 1> factors(const product& p, const X* x, index_t number) const {
    return {{N(compute_t<X>(x[number * p.a.column]))}};
  }
};

// The vectors are the rows of p.a. The result may have any strides.
template <class T, class X, class Weights>
struct matvec_body {
  static constexpr int max_threads = tuning::threads;
  using number = compute_t<T>;
  using sums = values<number, Weights::outputs>;

  product p;
  Weights weights;
  matvec_grid grid;

  ETL_LIKE_DEVICE void operator()() const {
    const int group = 1 << grid.group_log2, stride = 1 << grid.stride_log2;
    const int member = (thread_index() >> grid.stride_log2) & (group - 1);
    const unsigned place = block_index() / grid.blocks;
    const index_t slot = index_t{block_index() - place * grid.blocks} * (max_threads >> grid.group_log2) +
                         (thread_index() & (stride - 1)) +
                         (thread_index() >> (grid.stride_log2 + grid.group_log2) << grid.stride_log2);
    sums totals[tuning::thin_rows] = {};
    if (slot < grid.slots) add_packs(totals, place, slot, member, group);

    T* const c = p.matrix<T>(p.c, place);
    ETL_LIKE_UNROLL
    for (int row = 0; row < tuning::thin_rows; ++row) {
      if (row >= p.m) break;
      const sums total = merge_to_first(totals[row], group, stride, added{});
      ETL_LIKE_UNROLL
      for (int i = 0; i < Weights::outputs; ++i) {
        const index_t output = slot * Weights::outputs + i;
        if (member == 0 && output < p.n) c[row * p.c.row + output * p.c.column] = total.at[i];
      }
    }
  }

 private:
  struct added {
    ETL_LIKE_DEVICE sums operator()(sums a, const sums& b) const {
      ETL_LIKE_UNROLL
      for (int i = 0; i < Weights::outputs; ++i) a.at[i] += b.at[i];
      return a;
    }
  };

  // Several loads are issued before the first is waited for.
  ETL_LIKE_DEVICE void add_packs(sums (&totals)[tuning::thin_rows], index_t place, index_t slot, int member,
                                 int group) const {
    const X* const x = p.matrix<const X>(p.a, place);
    const index_t start = weights.start(p, place, slot), step = weights.step(p);
    ETL_LIKE_NO_UNROLL
    for (index_t first = member; first < grid.packs; first += tuning::thin_packs * group) {
      weight_pack loaded[tuning::thin_packs] = {};
      ETL_LIKE_UNROLL
      for (int i = 0; i < tuning::thin_packs; ++i) {
        if (first + i * group < grid.packs) loaded[i] = load_global<weight_pack>(start + (first + i * group) * step);
      }
      ETL_LIKE_UNROLL
      for (int i = 0; i < tuning::thin_packs; ++i) {
        if (first + i * group < grid.packs) add_pack(totals, loaded[i], x, slot, first + i * group);
      }
    }
  }

  ETL_LIKE_DEVICE void add_pack(sums (&totals)[tuning::thin_rows], const weight_pack& pack, const X* x, index_t slot,
                                index_t place) const {
    const auto wide = weights.template widened<number>(pack, slot, place);
    ETL_LIKE_UNROLL
    for (int row = 0; row < tuning::thin_rows; ++row) {
      if (row >= p.m) break;
      const auto factors = weights.template factors<number>(p, x + row * p.a.row, place);
      ETL_LIKE_UNROLL
      for (int i = 0; i < Weights::outputs * Weights::terms; ++i)
        totals[row].at[i / Weights::terms] += wide.at[i] * factors.at[i % Weights::terms];
    }
  }
};

template <class T, class X, class Weights>
void launch_matvec(const product& p, const Weights& weights, const matvec_grid& grid) {
  using body = matvec_body<T, X, Weights>;
  launch(body{p, weights, grid}, static_cast<unsigned>(p.batch_size()) * grid.blocks, tuning::threads,
         tuning::merge_bytes(sizeof(typename body::sums)));
}

// False, with nothing done, unless `p.a` has few rows and `p.b` lies in whole packs. It also leaves long sums of few
// outputs to `otherwise`, if that takes them.
template <class T, class X, class W, class Otherwise>
bool multiply_vectors(const product& p, const Otherwise& otherwise) {
  if constexpr (complex_number<T> || sizeof(W) > sizeof(X)) {
    return false;
  } else {
    if (p.m > tuning::thin_rows || p.accumulate) return false;
    const auto run = [&]<class Weights>(Weights weights, index_t adjacent) {
      const matvec_grid grid = spread_matvec(p.batch_size(), p.n / Weights::outputs, p.k / Weights::terms, adjacent);
      if (grid.blocks == 0) return false;
      if (!grid.is_starved || !otherwise()) launch_matvec<T, X>(p, weights, grid);
      return true;
    };
    constexpr int each = along_terms<W>::terms;
    if (p.b.row == 1 && p.k % each == 0 && starts_packs(p, p.b, sizeof(W), p.n, p.b.column))
      return run(along_terms<W>{p.a.column == 1 && starts_packs(p, p.a, sizeof(X), p.m, p.a.row)}, 1);
    return p.b.column == 1 && p.n % each == 0 && starts_packs(p, p.b, sizeof(W), p.k, p.b.row) &&
           run(along_outputs<W>{}, p.n / each);
  }
}

}  // namespace etl_like::detail::device
