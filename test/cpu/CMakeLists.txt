# The scheduler and threads, and one program made of files that are built for different instruction sets.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
etl_like_add_test(cpu SOURCES ${sources} APART large)

if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" OR NOT ETL_LIKE_ALL_WIDTHS)
  etl_like_skip_test(flags "mixed instruction sets are tested on x86-64, with ETL_LIKE_ALL_WIDTHS")
  return()
endif()

# Unoptimised, so that nothing is inlined and the linker has to choose between copies.
set(march_avx2 haswell)
set(march_sse2 x86-64)
foreach(side avx2 sse2)
  add_library(flags_${side} OBJECT flags/side.cpp)
  target_link_libraries(flags_${side} PRIVATE etl_like::etl_like)
  target_compile_definitions(flags_${side} PRIVATE SIDE=${side})
  target_compile_options(flags_${side} PRIVATE -O0 -march=${march_${side}})
  etl_like_warnings(flags_${side})
endforeach()
add_library(flags_checks OBJECT flags/checks.cpp)
target_link_libraries(flags_checks PRIVATE etl_like::etl_like doctest::doctest)
etl_like_warnings(flags_checks)

etl_like_add_test(flags_avx2_first SOURCES $<TARGET_OBJECTS:flags_avx2> $<TARGET_OBJECTS:flags_sse2> LIBRARIES flags_checks)
etl_like_add_test(flags_sse2_first SOURCES $<TARGET_OBJECTS:flags_sse2> $<TARGET_OBJECTS:flags_avx2> LIBRARIES flags_checks)
