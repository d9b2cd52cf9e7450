# Stamps the layers' and gradients' tests out wherever the shared suite is.

if(NOT ETL_LIKE_GPU_SUITE)
  etl_like_skip_test(gpu_nn "ETL_LIKE_GPU_SUITE names no back end")
  return()
elseif(NOT TARGET etl_like::nn)
  etl_like_skip_test(gpu_nn "it needs etl_like::nn")
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/sources.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/../grad/sources.cmake)
list(APPEND nn_tests ${grad_tests})
etl_like_keep_suite_files(nn_tests)
etl_like_add_gpu_test(gpu_nn SOURCES ${nn_tests} LIBRARIES etl_like::nn nn_test_arrays ON ${ETL_LIKE_GPU_SUITE})
