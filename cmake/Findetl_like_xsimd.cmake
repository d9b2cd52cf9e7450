# Finds xsimd's headers as the target etl_like_xsimd::headers. Debian's own CMake package for xsimd is not used, because
# it links to the unrelated xtl without finding it.

find_path(ETL_LIKE_XSIMD_INCLUDE_DIR xsimd/xsimd.hpp DOC "The folder that holds xsimd/xsimd.hpp")
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(etl_like_xsimd REQUIRED_VARS ETL_LIKE_XSIMD_INCLUDE_DIR)

if(etl_like_xsimd_FOUND AND NOT TARGET etl_like_xsimd::headers)
  add_library(etl_like_xsimd::headers INTERFACE IMPORTED)
  target_include_directories(etl_like_xsimd::headers INTERFACE ${ETL_LIKE_XSIMD_INCLUDE_DIR})
endif()
