# etl_like::linalg: solvers and factorisations, on LAPACK.

find_package(etl_like_lapacke QUIET)
if(NOT etl_like_lapacke_FOUND)
  etl_like_skip_part(etl_like::linalg "it needs LAPACKE (scripts/install-packages linalg)")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/linalg/*.cpp)
etl_like_add_library(linalg ${sources})
target_link_libraries(etl_like_linalg PUBLIC etl_like::etl_like PRIVATE etl_like_lapacke::lapacke)
etl_like_export(linalg DEPENDENCIES etl_like_lapacke PKG_CONFIG_LIBS ${ETL_LIKE_LAPACKE_LIBRARY})
