# One program for each .cpp file. A sample with other needs has a folder with its own CMakeLists.txt.

include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native ETL_LIKE_HAS_MARCH_NATIVE)

set(ETL_LIKE_SAMPLE_FLAGS "" CACHE STRING "More flags for the samples, as a list")

# etl_like_add_sample(NAME SOURCE LIBRARY...). A formula uses the instruction set that it is compiled for.
function(etl_like_add_sample name source)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/samples)
  target_link_libraries(${name} PRIVATE ${ARGN})
  etl_like_warnings(${name})
  if(ETL_LIKE_HAS_MARCH_NATIVE AND ETL_LIKE_ALL_WIDTHS AND NOT CMAKE_CXX_FLAGS MATCHES "-m(arch|cpu)=")
    target_compile_options(${name} PRIVATE -march=native)
  endif()
  target_compile_options(${name} PRIVATE ${ETL_LIKE_SAMPLE_FLAGS})
endfunction()

find_package(ZLIB QUIET)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT TARGET etl_like::io)
  etl_like_skip_part("the basic samples" "they need etl_like::io")
  set(sources "")
endif()

if(NOT TARGET etl_like::nn)
  list(FILTER sources EXCLUDE REGEX "/tutorial[.]cpp$")
endif()

foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  etl_like_add_sample(${name} ${source} etl_like::io)
  if(name STREQUAL "tutorial")
    target_link_libraries(tutorial PRIVATE etl_like::nn)
  endif()
  if(name STREQUAL "demo")
    target_link_libraries(demo PRIVATE ZLIB::ZLIB)
    if(COMMAND etl_like_add_python_test)
      etl_like_add_python_test(sample.demo ../test/samples/demo.py $<TARGET_FILE:demo>)
    endif()
  elseif(ETL_LIKE_BUILD_TESTS)
    add_test(NAME sample.${name} COMMAND ${name})
  endif()
endforeach()

file(GLOB own_lists CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER own_lists EXCLUDE REGEX "/python/CMakeLists.txt$")  # pip builds that one
foreach(own_list IN LISTS own_lists)
  get_filename_component(folder ${own_list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
