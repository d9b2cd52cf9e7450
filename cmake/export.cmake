# Installs a library with its CMake and pkg-config descriptions.

set(ETL_LIKE_INSTALL_CMAKEDIR ${CMAKE_INSTALL_LIBDIR}/cmake/etl_like)

# etl_like_export(NAME [DEPENDENCIES "PACKAGE [ARGS]"...] [PKG_CONFIG_REQUIRES MODULE...] [PKG_CONFIG_CFLAGS FLAG...]
#                 [PKG_CONFIG_LIBS FLAG_OR_LIBRARY_FILE...])
#
# Installs the library made by etl_like_add_library(NAME). Each dependency is the arguments of one find_package call
# in the user's project. If one fails there, the user goes without this part and keeps the others.
function(etl_like_export name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "DEPENDENCIES;PKG_CONFIG_REQUIRES;PKG_CONFIG_CFLAGS;PKG_CONFIG_LIBS")
  get_target_property(target etl_like::${name} ALIASED_TARGET)
  set(generated ${PROJECT_BINARY_DIR}/package)

  install(TARGETS ${target} EXPORT ${target})
  install(EXPORT ${target} NAMESPACE etl_like:: FILE ${name}-targets.cmake DESTINATION ${ETL_LIKE_INSTALL_CMAKEDIR})
  list(JOIN arg_DEPENDENCIES "\" \"" dependencies)
  file(CONFIGURE OUTPUT ${generated}/${name}-part.cmake CONTENT "etl_like_import(@name@ \"@dependencies@\")\n" @ONLY)
  install(FILES ${generated}/${name}-part.cmake DESTINATION ${ETL_LIKE_INSTALL_CMAKEDIR})

  # By folder and name, so that the linker also finds a library that lies elsewhere on the user's machine.
  list(TRANSFORM arg_PKG_CONFIG_LIBS REPLACE "^(/.*)/lib([^/]+)[.](so|a|dylib)$" "-L\\1 -l\\2")
  get_target_property(type ${target} TYPE)
  if(NOT type STREQUAL "INTERFACE_LIBRARY")
    list(PREPEND arg_PKG_CONFIG_LIBS "-L\${libdir}" -l${target})
  endif()
  if(NOT name STREQUAL "etl_like")
    list(PREPEND arg_PKG_CONFIG_REQUIRES etl_like)
  endif()
  list(JOIN arg_PKG_CONFIG_CFLAGS " " cflags)
  list(JOIN arg_PKG_CONFIG_LIBS " " libs)
  list(JOIN arg_PKG_CONFIG_REQUIRES ", " requires)
  # Paths are relative to the .pc file, so that an unpacked archive works wherever it lies.
  file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/etl_like.pc.in ${generated}/${target}.pc @ONLY)
  install(FILES ${generated}/${target}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
