if(NOT TARGET etl_like::io)
  etl_like_skip_test(io "it needs etl_like::io")
  return()
endif()

etl_like_add_test(io SOURCES changed.cpp gguf.cpp killed.cpp narrow.cpp npy.cpp npz.cpp safetensors.cpp save.cpp
                  shards.cpp LIBRARIES etl_like::io APART owner unnamed)
etl_like_add_test(io_no_memory SOURCES no_memory.cpp LIBRARIES etl_like::io)

add_executable(copy_arrays copy_arrays.cpp)
target_link_libraries(copy_arrays PRIVATE etl_like::io etl_like_test_settings)
etl_like_warnings(copy_arrays)
etl_like_add_python_test(io.python against_python.py $<TARGET_FILE:copy_arrays>)
etl_like_add_python_test(io.gguf against_gguf.py $<TARGET_FILE:copy_arrays>)
etl_like_add_python_test(io.published_model published_model.py $<TARGET_FILE:copy_arrays>)

# scripts/fuzz links this with libFuzzer. Compiling it here keeps it from going stale.
add_library(io_fuzzer OBJECT fuzzer.cpp)
target_link_libraries(io_fuzzer PRIVATE etl_like::io etl_like_test_settings)
etl_like_warnings(io_fuzzer)
