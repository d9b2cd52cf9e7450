# Trains a character-level transformer on a text file.

if(NOT TARGET etl_like::nn OR NOT TARGET etl_like::io)
  etl_like_skip_part("the sample char_transformer" "it needs etl_like::nn and etl_like::io")
  return()
endif()

etl_like_add_sample(char_transformer main.cpp etl_like::nn etl_like::io)

if(COMMAND etl_like_add_python_test)
  etl_like_add_python_test(sample.char_transformer ../../test/samples/char_transformer.py $<TARGET_FILE:char_transformer>)
endif()
