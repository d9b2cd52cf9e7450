# etl_like::fft: Fourier transforms, on FFTW's interface.

find_package(etl_like_fftw QUIET)
if(NOT etl_like_fftw_FOUND)
  etl_like_skip_part(etl_like::fft "it needs FFTW (scripts/install-packages fft)")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/fft/*.cpp)
etl_like_add_library(fft ${sources})
etl_like_batch(etl_like_fft fft ${sources})
target_link_libraries(etl_like_fft PUBLIC etl_like::etl_like PRIVATE etl_like_fftw::fftw)
etl_like_export(fft DEPENDENCIES etl_like_fftw PKG_CONFIG_LIBS ${ETL_LIKE_FFTW_LIBRARY} ${ETL_LIKE_FFTWF_LIBRARY})
