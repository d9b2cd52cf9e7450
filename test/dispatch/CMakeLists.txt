# One program whose files are built for several instruction sets.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" OR NOT ETL_LIKE_ALL_WIDTHS)
  etl_like_skip_test(dispatch "it needs Linux on x86-64, and ETL_LIKE_ALL_WIDTHS")
  return()
endif()

# Unoptimised, so that nothing is inlined and the linker has to choose between copies.
add_executable(dispatched main.cpp)
target_link_libraries(dispatched PRIVATE etl_like::etl_like)
target_compile_options(dispatched PRIVATE -O0)
etl_like_warnings(dispatched)
etl_like_dispatch(dispatched SOURCES kernels.cpp)

add_library(capped_kernels STATIC)
target_link_libraries(capped_kernels PUBLIC etl_like::etl_like)
target_compile_options(capped_kernels PRIVATE -O2)
etl_like_dispatch(capped_kernels SOURCES kernels.cpp WIDEST sse2)
add_executable(capped main.cpp)
target_link_libraries(capped PRIVATE capped_kernels)

add_executable(old_processors old_processors.cpp)
target_link_libraries(old_processors PRIVATE etl_like::etl_like)
target_compile_options(old_processors PRIVATE -O0)
etl_like_warnings(old_processors)

etl_like_add_python_test(dispatch check.py $<TARGET_FILE:dispatched> $<TARGET_FILE:capped>
                         $<TARGET_FILE:old_processors>)
etl_like_add_python_test(dispatch.refusals refusals.py ${CMAKE_COMMAND} ${CMAKE_CXX_COMPILER})
