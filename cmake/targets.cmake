# Settings shared by the project's libraries and programs.

# etl_like_warnings(TARGET): the project's warnings, for TARGET's own C++ sources.
function(etl_like_warnings target)
  set(flags -Wall -Wextra -Wpedantic -Wshadow)
  # g++ 12 warns falsely inside std::string's operator+ when it optimises.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    list(APPEND flags -Wno-restrict)
  endif()
  if(ETL_LIKE_WERROR)
    list(APPEND flags -Werror)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
endfunction()

# etl_like_add_library(NAME [SOURCE...]): defines etl_like_NAME and its alias etl_like::NAME, header-only if there are
# no sources. The core is the one exception in spelling: its target is plain etl_like.
function(etl_like_add_library name)
  set(target etl_like_${name})
  if(name STREQUAL "etl_like")
    set(target etl_like)
  endif()
  if(ARGN)
    add_library(${target} ${ARGN})
    set_target_properties(${target} PROPERTIES
      POSITION_INDEPENDENT_CODE ON
      VERSION ${PROJECT_VERSION}
      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    if(BUILD_SHARED_LIBS AND NOT DEFINED CMAKE_INSTALL_RPATH)
      set_target_properties(${target} PROPERTIES INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")
    endif()
    etl_like_warnings(${target})
    # -O3 would take half as long again to compile. The files whose loops gain by it ask for it themselves.
    target_compile_options(${target} PRIVATE "$<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O2;-ftree-vectorize>")
    # A parent project with no build type would otherwise get an unoptimised library.
    if(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
      target_compile_options(${target} PRIVATE "$<$<AND:$<CONFIG:>,$<COMPILE_LANGUAGE:CXX>>:-O2>")
    endif()
  else()
    add_library(${target} INTERFACE)
  endif()
  add_library(etl_like::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
endfunction()

# etl_like_batch(TARGET NAME SOURCE...): compiles those sources of TARGET as one file, since parsing their headers would
# be most of their time. So they must not use one private name for two things.
function(etl_like_batch target name)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${ETL_LIKE_IN_BATCHES} UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${name})
endfunction()

# etl_like_skip_part(NAME REASON): says why an optional part is left out.
function(etl_like_skip_part name reason)
  message(STATUS "etl_like: leaving out ${name}: ${reason}")
endfunction()
