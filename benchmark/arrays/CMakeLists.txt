# The C++ side of scripts/benchmark-arrays.

find_package(Eigen3 CONFIG QUIET)
if(NOT TARGET etl_like::io OR NOT Eigen3_FOUND)
  etl_like_skip_part("the benchmark of array functions" "it needs etl_like::io and Eigen")
  return()
endif()

add_executable(etl_like_arrays fixed.cpp functions.cpp loops.cpp serve.cpp)
target_include_directories(etl_like_arrays PRIVATE ..)
target_link_libraries(etl_like_arrays PRIVATE etl_like::io Eigen3::Eigen)
etl_like_warnings(etl_like_arrays)
target_compile_options(etl_like_arrays PRIVATE $<$<BOOL:${ETL_LIKE_HAS_MARCH_NATIVE}>:-march=native>)
# Where such short loops happen to start would otherwise change their time by a fifth.
set_property(SOURCE fixed.cpp PROPERTY COMPILE_OPTIONS -falign-loops=64)
