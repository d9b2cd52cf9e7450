# The gradients' tests on the CPU. test/nn/on_gpu.cmake has the other back ends, and test/nn checks each layer's.

if(NOT TARGET etl_like::nn)
  etl_like_skip_test(grad "it needs etl_like::nn")
  return()
endif()

include(../nn/sources.cmake)
include(sources.cmake)

etl_like_add_test(grad SOURCES tape.cpp UNOPTIMISED ${grad_tests} LIBRARIES etl_like::nn nn_test_arrays)

if(TARGET etl_like::io)
  etl_like_add_test(checkpoint UNOPTIMISED checkpoint.cpp manual.cpp LIBRARIES etl_like::nn etl_like::io nn_test_arrays)
else()
  etl_like_skip_test(checkpoint "it needs etl_like::io")
endif()
