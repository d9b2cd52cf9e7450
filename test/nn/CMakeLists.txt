# The layers' tests on the CPU. test/gpu includes on_gpu.cmake for the other back ends.

if(NOT TARGET etl_like::nn)
  etl_like_skip_test(nn "it needs etl_like::nn")
  return()
endif()

include(sources.cmake)
set(long_running "/(matmul|narrow|windows|attention)[.]cpp$")
set(optimised ${nn_tests})
list(FILTER optimised INCLUDE REGEX ${long_running})
list(FILTER nn_tests EXCLUDE REGEX ${long_running})
etl_like_add_test(nn SOURCES ${optimised} threads.cpp UNOPTIMISED ${nn_tests} LIBRARIES etl_like::nn nn_test_arrays)

etl_like_add_test(allocations SOURCES allocations.cpp LIBRARIES etl_like::nn)
