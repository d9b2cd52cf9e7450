# Finds LAPACK's C interface as the target etl_like_lapacke::lapacke.

find_path(ETL_LIKE_LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas DOC "The folder that holds lapacke.h")
find_library(ETL_LIKE_LAPACKE_LIBRARY lapacke DOC "LAPACKE, or a library that holds it")
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(etl_like_lapacke REQUIRED_VARS ETL_LIKE_LAPACKE_LIBRARY ETL_LIKE_LAPACKE_INCLUDE_DIR)

if(etl_like_lapacke_FOUND AND NOT TARGET etl_like_lapacke::lapacke)
  add_library(etl_like_lapacke::lapacke UNKNOWN IMPORTED)
  set_target_properties(etl_like_lapacke::lapacke PROPERTIES
    IMPORTED_LOCATION ${ETL_LIKE_LAPACKE_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${ETL_LIKE_LAPACKE_INCLUDE_DIR})
endif()
