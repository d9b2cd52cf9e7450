# Published models. scripts/run-model fetches one, and runs it from text or images.

find_package(nlohmann_json 3.9 CONFIG QUIET)
if(NOT TARGET etl_like::nn OR NOT TARGET etl_like::io)
  etl_like_skip_part("the model samples" "they need etl_like::nn and etl_like::io")
  return()
endif()

foreach(name embed classify generate finetune)
  etl_like_add_sample(${name} ${name}.cpp etl_like::nn etl_like::io nlohmann_json::nlohmann_json)
endforeach()

if(TARGET etl_like::fft)
  etl_like_add_sample(transcribe transcribe.cpp etl_like::nn etl_like::io etl_like::fft nlohmann_json::nlohmann_json)
endif()

if(COMMAND etl_like_add_python_test)
  etl_like_add_python_test(sample.models ../../test/samples/models.py ${CMAKE_CURRENT_BINARY_DIR})
  etl_like_add_python_test(sample.narrow_models ../../test/samples/narrow_models.py ${CMAKE_CURRENT_BINARY_DIR})
  etl_like_add_python_test(sample.saved_models ../../test/samples/saved_models.py ${CMAKE_CURRENT_BINARY_DIR})
  etl_like_add_python_test(sample.fetching ../../test/samples/fetching.py ${CMAKE_CURRENT_BINARY_DIR})
  etl_like_add_python_test(sample.minilm ../../test/samples/minilm.py $<TARGET_FILE:embed>)
endif()
