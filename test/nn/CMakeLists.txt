# The layers' tests on the CPU. test/gpu includes on_gpu.cmake for the other back ends.

if(NOT TARGET etl_like::nn)
  etl_like_skip_test(nn "it needs etl_like::nn")
  return()
endif()

include(sources.cmake)
# These have many kernels and little data.
set_source_files_properties(activations.cpp losses.cpp norms.cpp PROPERTIES COMPILE_OPTIONS -O0)
etl_like_add_test(nn SOURCES ${nn_tests} threads.cpp LIBRARIES etl_like::nn nn_test_arrays)

etl_like_add_test(allocations SOURCES allocations.cpp LIBRARIES etl_like::nn)
