# The gradients' tests on the CPU. test/nn/on_gpu.cmake has the other back ends, and test/nn checks each layer's.

if(NOT TARGET etl_like::nn)
  etl_like_skip_test(grad "it needs etl_like::nn")
  return()
endif()

include(../nn/sources.cmake)
include(sources.cmake)
add_compile_definitions(GRAD_TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

etl_like_add_test(grad SOURCES costs.cpp tape.cpp UNOPTIMISED repeats.cpp ${grad_tests} LIBRARIES etl_like::nn nn_test_arrays
                  APART process memory)
etl_like_add_python_test(grad.every_function every_function.py)

if(TARGET etl_like::linalg)
  etl_like_add_test(solver_gradients UNOPTIMISED solvers.cpp LIBRARIES etl_like::nn etl_like::linalg nn_test_arrays)
else()
  etl_like_skip_test(solver_gradients "it needs etl_like::linalg")
endif()

if(TARGET etl_like::io)
  etl_like_add_test(checkpoint UNOPTIMISED checkpoint.cpp every_function.cpp manual.cpp LIBRARIES etl_like::nn etl_like::io nn_test_arrays)
else()
  etl_like_skip_test(checkpoint "it needs etl_like::io")
endif()
