# Four published models. scripts/run-model fetches one, and runs it from text or images.

find_package(nlohmann_json 3.9 CONFIG QUIET)
if(NOT TARGET etl_like::nn OR NOT TARGET etl_like::io)
  etl_like_skip_part("the model samples" "they need etl_like::nn and etl_like::io")
  return()
endif()

include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native ETL_LIKE_HAS_MARCH_NATIVE)
foreach(name embed classify generate finetune)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE etl_like::nn etl_like::io nlohmann_json::nlohmann_json)
  etl_like_warnings(${name})
  # Products choose their instruction set at run time, but the formulas around them use the one they are compiled for.
  if(ETL_LIKE_HAS_MARCH_NATIVE AND NOT CMAKE_CXX_FLAGS MATCHES "-m(arch|cpu)=")
    target_compile_options(${name} PRIVATE -march=native)
  endif()
endforeach()

if(COMMAND etl_like_add_python_test)
  etl_like_add_python_test(sample.models ../../test/samples/models.py ${CMAKE_CURRENT_BINARY_DIR})
  etl_like_add_python_test(sample.saved_models ../../test/samples/saved_models.py ${CMAKE_CURRENT_BINARY_DIR})
  etl_like_add_python_test(sample.fetching ../../test/samples/fetching.py ${CMAKE_CURRENT_BINARY_DIR})
  etl_like_add_python_test(sample.minilm ../../test/samples/minilm.py $<TARGET_FILE:embed>)
endif()
