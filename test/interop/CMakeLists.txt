etl_like_add_test(interop SOURCES standard.cpp)

find_package(Eigen3 CONFIG QUIET)
if(Eigen3_FOUND)
  target_sources(test_interop PRIVATE eigen.cpp)
  target_link_libraries(test_interop PRIVATE Eigen3::Eigen)
else()
  etl_like_skip_test(interop.eigen "Eigen was not found")
endif()

find_path(ETL_LIKE_DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(ETL_LIKE_DLPACK_INCLUDE_DIR)
  target_sources(test_interop PRIVATE dlpack.cpp)
  target_include_directories(test_interop SYSTEM PRIVATE ${ETL_LIKE_DLPACK_INCLUDE_DIR})
  etl_like_add_refusal_test(interop)

  add_library(dlpack_bridge MODULE bridge.cpp)
  target_include_directories(dlpack_bridge SYSTEM PRIVATE ${ETL_LIKE_DLPACK_INCLUDE_DIR})
  target_link_libraries(dlpack_bridge PRIVATE etl_like_test_settings)
  etl_like_warnings(dlpack_bridge)
  foreach(peer NumPy PyTorch)
    etl_like_add_python_test(interop.${peer} against_python.py $<TARGET_FILE:dlpack_bridge> ${peer})
    # Python cannot load a library built with AddressSanitizer.
    if("${CMAKE_CXX_FLAGS} ${ETL_LIKE_TEST_FLAGS}" MATCHES "-fsanitize=")
      set_tests_properties(interop.${peer} PROPERTIES DISABLED ON)
    endif()
  endforeach()
else()
  etl_like_skip_test(interop.dlpack "dlpack/dlpack.h was not found")
endif()

# scripts/check-packaging builds and runs the Python sample with pip. This lets the linters see it.
execute_process(COMMAND python3 -c "import nanobind, sysconfig; print(nanobind.include_dir(), sysconfig.get_path('include'), sep=';')"
                OUTPUT_VARIABLE python_folders OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(python_folders)
  add_library(python_sample OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/samples/python/module.cpp)
  target_include_directories(python_sample SYSTEM PRIVATE ${python_folders})
  target_link_libraries(python_sample PRIVATE etl_like_test_settings)
endif()
