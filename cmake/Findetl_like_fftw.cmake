# Finds FFTW's interface, in both precisions, as the target etl_like_fftw::fftw.

find_path(ETL_LIKE_FFTW_INCLUDE_DIR fftw3.h PATH_SUFFIXES fftw DOC "The folder that holds fftw3.h")
find_library(ETL_LIKE_FFTW_LIBRARY fftw3 DOC "FFTW for double, or a library with its interface")
find_library(ETL_LIKE_FFTWF_LIBRARY fftw3f DOC "The same for float")
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(etl_like_fftw
  REQUIRED_VARS ETL_LIKE_FFTW_LIBRARY ETL_LIKE_FFTWF_LIBRARY ETL_LIKE_FFTW_INCLUDE_DIR)

if(etl_like_fftw_FOUND AND NOT TARGET etl_like_fftw::fftw)
  add_library(etl_like_fftw::fftw INTERFACE IMPORTED)
  set_target_properties(etl_like_fftw::fftw PROPERTIES
    INTERFACE_LINK_LIBRARIES "${ETL_LIKE_FFTW_LIBRARY};${ETL_LIKE_FFTWF_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES ${ETL_LIKE_FFTW_INCLUDE_DIR})
endif()
