# Finds Highway's vectorised sort as the target etl_like_highway::sort. Not every build of Highway has a CMake package.

find_path(ETL_LIKE_HIGHWAY_INCLUDE_DIR hwy/contrib/sort/vqsort.h DOC "The folder that holds hwy/")
find_library(ETL_LIKE_HIGHWAY_LIBRARY hwy DOC "Highway")
find_library(ETL_LIKE_HIGHWAY_SORT_LIBRARY hwy_contrib DOC "Highway's sort")
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(etl_like_highway
  REQUIRED_VARS ETL_LIKE_HIGHWAY_SORT_LIBRARY ETL_LIKE_HIGHWAY_LIBRARY ETL_LIKE_HIGHWAY_INCLUDE_DIR)

if(etl_like_highway_FOUND AND NOT TARGET etl_like_highway::sort)
  add_library(etl_like_highway::sort UNKNOWN IMPORTED)
  set_target_properties(etl_like_highway::sort PROPERTIES
    IMPORTED_LOCATION ${ETL_LIKE_HIGHWAY_SORT_LIBRARY}
    INTERFACE_LINK_LIBRARIES ${ETL_LIKE_HIGHWAY_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${ETL_LIKE_HIGHWAY_INCLUDE_DIR})
endif()
