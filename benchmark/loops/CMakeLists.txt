# The C++ side of scripts/benchmark-loops.

add_executable(etl_like_loops
  functions.cpp layouts.cpp main.cpp npbench_algebra.cpp npbench_programs.cpp npbench_stencils.cpp reductions.cpp
  sweep_floating.cpp sweep_integers.cpp)
target_link_libraries(etl_like_loops PRIVATE etl_like::etl_like)
etl_like_warnings(etl_like_loops)
target_compile_options(etl_like_loops PRIVATE $<$<BOOL:${ETL_LIKE_HAS_MARCH_NATIVE}>:-march=native>)
