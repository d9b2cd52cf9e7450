// All that a memory space must supply for formulas to run in it.
#pragma once

#include "etl_like/memory/buffer.hpp"
#include "etl_like/plan/explanation.hpp"
#include "etl_like/plan/stage.hpp"

namespace etl_like::detail {

class first_run;
class program;

// Everything that a plan depends on. Two statements with equal keys can share one.
using plan_key = inline_vector<index_t, 256>;

// The compiled part of a back end. It sees one segment at a time: a program with no stage that runs whole.
struct tiler {
  // No output may be written before its old values are read.
  void (*run)(const program& segment, first_run&);
  // Adds what its plans depend on, besides the stages' types and layouts. Null if `run` leaves no plan to be kept.
  void (*extend_key)(const program& statement, plan_key&);
  // A number for the calling thread's settings, if it has plans.
  index_t (*settings)();
  explanation (*explain)(const program& segment);
  // The stage that copies elements of this size.
  const stage_type& (*copy_type)(int bytes);
  buffer (*allocate)(std::size_t bytes);
  bool computes_unstored;
};

// Each specialisation has these static members:
//   shares_subtrees             whether a costly map that repeats should be a stage, and not be computed again
//   computes_unstored           whether its tiler takes any operand that program::unstored describes. If not it gets
//                               only joins, read by maps that can be cut at their seams
//   contracts<T>                whether its tiler takes contractions with results of type T. If so it also has
//                               contraction_type(sums), which gives their stage_type
//   multiply<T, A, B>(a, b, c)  runs any other matrix product into a dense c, if multiplies<T, A, B>
//   get_tiler()
//   kernels<Stage>()            becomes stage_type::kernels
//   listed<Stage>               stage_list<Stage> if it needs to be told the types of stages, else stage_list<>
//   compile(p, first, list)     called once the stages from `first` are bound, with those of their types
//   scan(reducer, data, outer, length, inner)
//                               replaces each element of a dense array by the reduction of its line up to there. The
//                               host's may read the elements from another array, which is a last argument
//   each_pixel(grid, cost, body)
//                               calls body.at<Planes>(plane, row, column), which serves that many planes from `plane`
//                               on, for all of a grid and in any order; `cost` is the elements that a pixel reads
//   each_array(bodies)          on a GPU only; see gpu/lists.hpp
// An operation with kernels of its own, such as a convolution, keeps them beside it, as overloads for each space.
template <class Space>
struct backend;

}  // namespace etl_like::detail
