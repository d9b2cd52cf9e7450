# Trains two networks on Fashion-MNIST.

if(NOT TARGET etl_like::nn OR NOT TARGET etl_like::io OR NOT ZLIB_FOUND)
  etl_like_skip_part("the sample fashion_mnist" "it needs etl_like::nn, etl_like::io and zlib")
  return()
endif()

etl_like_add_sample(fashion_mnist main.cpp etl_like::nn etl_like::io ZLIB::ZLIB)

if(ETL_LIKE_BUILD_TESTS)
  foreach(model mlp cnn)
    add_test(NAME sample.fashion_mnist.${model}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:fashion_mnist> ${model})
    set_tests_properties(sample.fashion_mnist.${model} PROPERTIES SKIP_RETURN_CODE 77 PROCESSORS 2 TIMEOUT 900)
  endforeach()
endif()
