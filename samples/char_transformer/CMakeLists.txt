# Trains a character-level transformer on a text file.

if(NOT TARGET etl_like::nn OR NOT TARGET etl_like::io)
  etl_like_skip_part("the sample char_transformer" "it needs etl_like::nn and etl_like::io")
  return()
endif()

add_executable(char_transformer main.cpp)
target_include_directories(char_transformer PRIVATE ..)
target_link_libraries(char_transformer PRIVATE etl_like::nn etl_like::io)
etl_like_warnings(char_transformer)

# Formulas use the instruction set that they are compiled for.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native ETL_LIKE_HAS_MARCH_NATIVE)
if(ETL_LIKE_HAS_MARCH_NATIVE AND NOT CMAKE_CXX_FLAGS MATCHES "-m(arch|cpu)=")
  target_compile_options(char_transformer PRIVATE -march=native)
endif()

if(COMMAND etl_like_add_python_test)
  etl_like_add_python_test(sample.char_transformer ../../test/samples/char_transformer.py $<TARGET_FILE:char_transformer>)
endif()
