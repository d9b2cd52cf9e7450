# Each .cu file, for each vendor that is built.

file(GLOB sources CONFIGURE_DEPENDS *.cu)
foreach(vendor IN LISTS ETL_LIKE_GPU_VENDORS)
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    etl_like_add_gpu_program(${name}_${vendor} ${vendor} ${source})
    if(ETL_LIKE_BUILD_TESTS)
      add_test(NAME sample.${name}.${vendor} COMMAND ${name}_${vendor})
      set_tests_properties(sample.${name}.${vendor} PROPERTIES LABELS hardware SKIP_RETURN_CODE 77)
    endif()
  endforeach()
endforeach()
