# What is installed besides the libraries, and the CPack archives.

include(CMakePackageConfigHelpers)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/etl_like-config-version.cmake
                                 COMPATIBILITY SameMinorVersion)

install(DIRECTORY etl_like TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/etl_like)
install(FILES cmake/etl_like-config.cmake ${PROJECT_BINARY_DIR}/package/etl_like-config-version.cmake
        DESTINATION ${ETL_LIKE_INSTALL_CMAKEDIR})
file(GLOB find_modules ${PROJECT_SOURCE_DIR}/cmake/Find*.cmake)
install(FILES ${find_modules} cmake/dispatch.cmake cmake/dispatch_link.cmake DESTINATION ${ETL_LIKE_INSTALL_CMAKEDIR})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_VENDOR "etl_like")
  set(CPACK_PACKAGE_CONTACT "The etl_like project")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/[.]git/" "^${PROJECT_SOURCE_DIR}/build[^/]*/")
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_DEBIAN_PACKAGE_NAME libetl-like-dev)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libboost1.81-dev | libboost-dev, libtbb-dev, libxsimd-dev")
  if(etl_like_highway_FOUND)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libhwy-dev")
  endif()
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libzip-dev, liblapacke-dev")
  if(TARGET etl_like::mpi)
    string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libopenmpi-dev")
  endif()
  include(CPack)
endif()
