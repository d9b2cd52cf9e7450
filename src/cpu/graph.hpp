// How a program's stages line up: which of their axes are the same axis, and in what order memory holds them.
#pragma once

#include "../plan/dependence.hpp"
#include "etl_like/cpu/kernel_table.hpp"
#include "etl_like/cpu/product_tile.hpp"
#include "etl_like/cpu/tuning.hpp"

namespace etl_like::detail::cpu {

inline const kernel_table& kernels_of(const stage& s) { return *static_cast<const kernel_table*>(s.type->kernels); }

// Axes of different stages that must, or had better, be tiled alike share a label. An axis of extent 1 has none.
using label = int;
inline constexpr label no_label = -1;

class graph {
 public:
  graph(const program& p, const tuning& sizes);

  const program& stages;

  std::span<const access> inputs(int s) const { return inputs_of(stages, stages[s]); }

  // The axes whose extent is not 1, from the one with the shortest stride.
  std::span<const int> order(int s) const { return {nodes_[s].order.data(), nodes_[s].axes}; }

  label label_of(int s, int axis) const { return nodes_[s].labels[axis]; }
  // -1 if the stage has no such axis.
  int axis_of(int s, label l) const;

  // Whether the reader takes each kept axis of the producer whole and forwards, so a tile of one is a tile of the
  // other.
  bool is_aligned(int reader, const access& operand) const;

  // A map with its readers' own axes, or a cheap one that is large and far larger than its operands, as a mask may be.
  // It is computed again for each tile that needs it, as storing it would take a large temporary.
  bool is_recomputed(int s) const { return nodes_[s].recomputed; }

  // Roughly, for each of the stage's elements: the bytes and the cycles that the regions behind it take.
  int region_bytes(int s) const { return nodes_[s].region_bytes; }
  double region_cycles(int s) const { return nodes_[s].region_cycles; }

  // Of a product.
  const product_form& form(int s) const { return nodes_[s].form; }

  // As its form has it, or else -1. The operand's extent along it may differ from the stage's, so they share no label.
  int line_axis(int s) const { return stages[s].is_product() ? form(s).line_axis : -1; }

  // Strides, in elements, of the stage's whole result in storage; 0 on reduced axes.
  const axis_array& layout(int s) const { return nodes_[s].layout; }
  // An operand's strides into that storage.
  axis_array stored_strides(int reader, const access& operand) const;

 private:
  struct node {
    std::array<label, max_rank> labels;
    std::array<int, max_rank> order;
    std::size_t axes;
    axis_array layout;
    product_form form;
    int region_bytes;
    double region_cycles;
    bool recomputed;
    bool row_major;  // some reader is not aligned, and indexes the layout that the program promised
  };

  int producer_axis(int reader, const access& operand, int axis) const;
  bool expands(int s, const tuning& sizes) const;
  void unite(label a, label b);
  void unite_with_producers(int s);
  void unite_over_memory(int s, int t);
  void weigh_regions(int s);
  void choose_order(int s);
  void choose_layout(int s);

  inline_vector<node, 12> nodes_;
};

}  // namespace etl_like::detail::cpu
