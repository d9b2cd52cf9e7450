# The library's side of scripts/benchmark-models.

find_package(nlohmann_json 3.9 CONFIG QUIET)
if(NOT TARGET etl_like::nn OR NOT TARGET etl_like::io)
  etl_like_skip_part("the benchmark of models" "it needs etl_like::nn and etl_like::io")
  return()
endif()

add_executable(etl_like_models products.cpp published.cpp serve.cpp)
target_include_directories(etl_like_models PRIVATE .. ${PROJECT_SOURCE_DIR}/samples)
target_link_libraries(etl_like_models PRIVATE etl_like::nn etl_like::io nlohmann_json::nlohmann_json)
etl_like_warnings(etl_like_models)
# The library itself is left as it is built, with no such flag.
target_compile_options(etl_like_models PRIVATE $<$<BOOL:${ETL_LIKE_HAS_MARCH_NATIVE}>:-march=native>)
