# etl_like::etl_like: the headers, and the small compiled part that keeps TBB and the planner out of users' builds.

find_package(Boost CONFIG QUIET)
find_package(TBB CONFIG QUIET)
find_package(etl_like_xsimd QUIET)
foreach(package Boost TBB etl_like_xsimd)
  if(NOT ${package}_FOUND)
    string(REPLACE etl_like_ "" package ${package})
    message(FATAL_ERROR "etl_like needs Boost's headers, oneTBB and xsimd, and ${package} was not found. "
                        "Run scripts/install-packages core, or add its folder to CMAKE_PREFIX_PATH.")
  endif()
endforeach()

etl_like_add_library(etl_like ${PROJECT_SOURCE_DIR}/src/machine/threads.cpp)

# etl_like_add_folders(FOLDER...): those of src/, as one batch.
function(etl_like_add_folders name)
  list(TRANSFORM ARGV REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  target_sources(etl_like PRIVATE ${sources})
  etl_like_batch(etl_like ${name} ${sources})
endfunction()
etl_like_add_folders(cpu product)
etl_like_add_folders(plan primitives)
etl_like_add_folders(core memory machine)
etl_like_add_folders(tensor)
# Apart, so that a program links only the kernels that it uses.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/array/*.cpp)
target_sources(etl_like PRIVATE ${sources})

# src/lanes is compiled for each width of register. The narrowest comes first, so that the linker prefers its copies of
# inline functions.
set(widths 16)
if(NOT ETL_LIKE_ALL_WIDTHS)
  set(widths ETL_LIKE_VECTOR_BYTES)
  target_compile_definitions(etl_like PRIVATE ETL_LIKE_ONE_WIDTH)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND widths 32 64)
  # The build's own -march may allow wider registers.
  set(flags_16 -mno-avx)
  set(flags_32 -mavx2 -mfma -mf16c -mno-avx512f)
  set(flags_64 -mavx2 -mfma -mf16c -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512cd)
endif()
foreach(width IN LISTS widths)
  foreach(name math stages sorting masks scans copies products narrow)
    set(wrapper ${PROJECT_BINARY_DIR}/lanes/${name}_${width}.cpp)
    file(CONFIGURE OUTPUT ${wrapper} @ONLY CONTENT "#define ETL_LIKE_COMPILED_BYTES @width@
#include \"src/lanes/@name@.cpp\"  // NOLINT(bugprone-suspicious-include)
")
    set(flags ${flags_${width}} -fvisibility-inlines-hidden)
    # A register tile is no tile unless it is optimised, so a debug build's products are fast too. With a sanitizer that
    # would take minutes to compile.
    if(name MATCHES "products|narrow" AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
      list(APPEND flags -O2 -ffp-contract=fast)
    elseif(name STREQUAL "copies" AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
      list(APPEND flags -O3)
    elseif(name MATCHES "stages|sorting|scans")
      list(APPEND flags $<$<CONFIG:Release>:-O3>)
    endif()
    set_source_files_properties(${wrapper} PROPERTIES COMPILE_OPTIONS "${flags}")
    target_sources(etl_like PRIVATE ${wrapper})
  endforeach()
endforeach()

target_compile_features(etl_like PUBLIC cxx_std_20)
target_include_directories(etl_like PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# A parent project's warnings stay out of the headers, as they do for an installed library.
if(NOT PROJECT_IS_TOP_LEVEL)
  target_include_directories(etl_like SYSTEM INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
endif()
target_link_libraries(etl_like PUBLIC Boost::headers TBB::tbb etl_like_xsimd::headers)

set(sort_package "")
set(sort_libraries "")
find_package(etl_like_highway QUIET)
if(etl_like_highway_FOUND)
  set(sort_package etl_like_highway)
  set(sort_libraries ${ETL_LIKE_HIGHWAY_SORT_LIBRARY} ${ETL_LIKE_HIGHWAY_LIBRARY})
  target_link_libraries(etl_like PRIVATE etl_like_highway::sort)
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/array/key_sorter.cpp PROPERTY COMPILE_DEFINITIONS ETL_LIKE_WITH_HIGHWAY)
else()
  etl_like_skip_part("the vectorised sort" "it needs Highway (scripts/install-packages core)")
endif()
etl_like_export(etl_like DEPENDENCIES "Boost CONFIG" "TBB CONFIG" etl_like_xsimd ${sort_package}
                PKG_CONFIG_REQUIRES tbb xsimd PKG_CONFIG_LIBS ${sort_libraries})
