# Compiles chosen files with hipcc in a project whose other files keep their compiler. CMake's own HIP language cannot
# find Debian's ROCm. This file is installed, and find_package(etl_like) includes it along with etl_like::hip.

include_guard(GLOBAL)

function(etl_like_hip_architecture_flags result)
  set(flags gfx90a gfx1030)
  foreach(choice AMDGPU_TARGETS GPU_TARGETS CMAKE_HIP_ARCHITECTURES)
    if(${choice})
      set(flags ${${choice}})
    endif()
  endforeach()
  list(TRANSFORM flags PREPEND --offload-arch=)
  set(${result} ${flags} PARENT_SCOPE)
endfunction()

# etl_like_hip_sources(TARGET SOURCE... [OPTIONS FLAG...]): adds the sources to TARGET, compiled by hipcc for
# AMDGPU_TARGETS with TARGET's include folders and definitions, and then CMAKE_HIP_FLAGS.
function(etl_like_hip_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" OPTIONS)
  etl_like_hip_architecture_flags(architectures)
  separate_arguments(own_flags NATIVE_COMMAND "${CMAKE_HIP_FLAGS}")
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  foreach(implicit IN LISTS CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
    string(REPLACE "+" "[+]" implicit "${implicit}")
    set(includes "$<FILTER:${includes},EXCLUDE,^${implicit}$>")
  endforeach()
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.objects)
  file(MAKE_DIRECTORY ${folder})

  foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
    get_filename_component(source ${source} ABSOLUTE)
    get_filename_component(name ${source} NAME_WE)
    string(MD5 unique ${source})
    string(SUBSTRING ${unique} 0 6 unique)
    set(object ${folder}/${name}-${unique}.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
      COMMAND ${ETL_LIKE_HIPCC} -std=c++20 -O3 -fPIC ${architectures} ${own_flags} ${arg_OPTIONS}
              "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>" "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>"
              -MD -MF ${object}.d -x hip -c ${source} -o ${object}
      COMMENT "Building HIP object ${target}/${name}" COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE ${object})
  endforeach()
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()
