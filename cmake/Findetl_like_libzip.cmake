# Finds libzip as the target etl_like_libzip::zip. Debian's own CMake package for it is not used, because it fails
# unless libzip's command-line tools are installed too.

find_path(ETL_LIKE_LIBZIP_INCLUDE_DIR zip.h DOC "The folder that holds zip.h")
find_library(ETL_LIKE_LIBZIP_LIBRARY zip DOC "libzip")
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(etl_like_libzip REQUIRED_VARS ETL_LIKE_LIBZIP_LIBRARY ETL_LIKE_LIBZIP_INCLUDE_DIR)

if(etl_like_libzip_FOUND AND NOT TARGET etl_like_libzip::zip)
  add_library(etl_like_libzip::zip UNKNOWN IMPORTED)
  set_target_properties(etl_like_libzip::zip PROPERTIES
    IMPORTED_LOCATION ${ETL_LIKE_LIBZIP_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${ETL_LIKE_LIBZIP_INCLUDE_DIR})
endif()
