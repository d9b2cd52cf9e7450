# The layers' tests on the CPU. test/gpu includes on_gpu.cmake for the other back ends.

if(NOT TARGET etl_like::nn)
  etl_like_skip_test(nn "it needs etl_like::nn")
  return()
endif()

include(sources.cmake)
etl_like_add_test(nn SOURCES ${nn_tests} threads.cpp LIBRARIES etl_like::nn nn_test_arrays APART openblas)

etl_like_add_test(allocations SOURCES allocations.cpp LIBRARIES etl_like::nn)

add_executable(time_blas_threads EXCLUDE_FROM_ALL time_threads.cpp)
target_link_libraries(time_blas_threads PRIVATE etl_like::nn etl_like_cblas::cblas)
target_compile_options(time_blas_threads PRIVATE $<$<BOOL:${ETL_LIKE_HAS_MARCH_NATIVE}>:-march=native>)
etl_like_warnings(time_blas_threads)
