# etl_like::io: .npy, .npz and safetensors files.

find_package(etl_like_libzip QUIET)
find_package(nlohmann_json 3.9 CONFIG QUIET)
find_package(ZLIB QUIET)
if(NOT etl_like_libzip_FOUND OR NOT nlohmann_json_FOUND OR NOT ZLIB_FOUND)
  etl_like_skip_part(etl_like::io "it needs libzip, zlib and nlohmann-json (scripts/install-packages io)")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/io/*.cpp)
etl_like_add_library(io ${sources})
# In two batches, so that a program which opens no .npz file need not load libzip.
etl_like_batch(etl_like_io files ${sources})
list(FILTER sources INCLUDE REGEX "/(npz_|zip_)[a-z]*[.]cpp$")
etl_like_batch(etl_like_io zip ${sources})
target_link_libraries(etl_like_io
  PUBLIC etl_like::etl_like
  PRIVATE etl_like_libzip::zip ZLIB::ZLIB $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
etl_like_export(io DEPENDENCIES etl_like_libzip ZLIB PKG_CONFIG_REQUIRES libzip zlib)
