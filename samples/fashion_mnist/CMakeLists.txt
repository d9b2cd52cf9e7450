# Trains two networks on Fashion-MNIST.

if(NOT TARGET etl_like::nn OR NOT TARGET etl_like::io OR NOT ZLIB_FOUND)
  etl_like_skip_part("the sample fashion_mnist" "it needs etl_like::nn, etl_like::io and zlib")
  return()
endif()

add_executable(fashion_mnist main.cpp)
target_include_directories(fashion_mnist PRIVATE ..)
target_link_libraries(fashion_mnist PRIVATE etl_like::nn etl_like::io ZLIB::ZLIB)
etl_like_warnings(fashion_mnist)

# Formulas use the instruction set that they are compiled for.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native ETL_LIKE_HAS_MARCH_NATIVE)
if(ETL_LIKE_HAS_MARCH_NATIVE AND NOT CMAKE_CXX_FLAGS MATCHES "-m(arch|cpu)=")
  target_compile_options(fashion_mnist PRIVATE -march=native)
endif()

if(ETL_LIKE_BUILD_TESTS)
  foreach(model mlp cnn)
    add_test(NAME sample.fashion_mnist.${model}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:fashion_mnist> ${model})
    set_tests_properties(sample.fashion_mnist.${model} PROPERTIES SKIP_RETURN_CODE 77 PROCESSORS 2 TIMEOUT 900)
  endforeach()
endif()
