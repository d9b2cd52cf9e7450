# The library's side of scripts/benchmark-training.

if(NOT TARGET etl_like::nn OR NOT TARGET etl_like::io)
  etl_like_skip_part("the benchmark of training" "it needs etl_like::nn and etl_like::io")
  return()
endif()

add_executable(etl_like_training backward.cpp block.cpp lstm.cpp serve.cpp)
target_include_directories(etl_like_training BEFORE PRIVATE .. ${PROJECT_SOURCE_DIR}/samples)
target_link_libraries(etl_like_training PRIVATE etl_like::nn etl_like::io)
etl_like_warnings(etl_like_training)
target_compile_options(etl_like_training PRIVATE $<$<BOOL:${ETL_LIKE_HAS_MARCH_NATIVE}>:-march=native>)
