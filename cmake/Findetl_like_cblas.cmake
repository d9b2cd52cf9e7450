# Finds a BLAS with the C interface as the target etl_like_cblas::cblas. OpenBLAS comes first; for another, set
# ETL_LIKE_CBLAS_LIBRARY and ETL_LIKE_CBLAS_INCLUDE_DIR. CMake's own FindBLAS looks for neither the C routines nor
# their header.

find_path(ETL_LIKE_CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas DOC "The folder that holds cblas.h")
find_library(ETL_LIKE_CBLAS_LIBRARY NAMES openblas cblas blis DOC "A BLAS library with the C interface")
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(etl_like_cblas REQUIRED_VARS ETL_LIKE_CBLAS_LIBRARY ETL_LIKE_CBLAS_INCLUDE_DIR)

if(etl_like_cblas_FOUND AND NOT TARGET etl_like_cblas::cblas)
  add_library(etl_like_cblas::cblas UNKNOWN IMPORTED)
  set_target_properties(etl_like_cblas::cblas PROPERTIES
    IMPORTED_LOCATION ${ETL_LIKE_CBLAS_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${ETL_LIKE_CBLAS_INCLUDE_DIR})
endif()
