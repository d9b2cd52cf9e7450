# etl_like::nn: matmul and the layers.

find_package(etl_like_cblas QUIET)
if(NOT etl_like_cblas_FOUND)
  etl_like_skip_part(etl_like::nn "it needs a CBLAS library (scripts/install-packages nn)")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/nn/*.cpp)
etl_like_add_library(nn ${sources})
target_link_libraries(etl_like_nn PUBLIC etl_like::etl_like PRIVATE etl_like_cblas::cblas)
etl_like_export(nn DEPENDENCIES etl_like_cblas PKG_CONFIG_LIBS ${ETL_LIKE_CBLAS_LIBRARY})
