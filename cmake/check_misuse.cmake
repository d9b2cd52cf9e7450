# Compiles one CASE of a must-not-compile FILE with the command COMPILE, and checks the first error.

set(ENV{LC_ALL} C)
execute_process(COMMAND ${COMPILE} -fsyntax-only -DCASE=${CASE} ${FILE} RESULT_VARIABLE failed ERROR_VARIABLE output)

if(CASE EQUAL 0)
  if(failed)
    message(FATAL_ERROR "Case 0 must compile:\n${output}")
  endif()
  return()
endif()

file(READ ${FILE} text)
if(NOT text MATCHES "if CASE == ${CASE} +// expect: ([^\n]+)")
  message(FATAL_ERROR "Case ${CASE} has no `// expect: REGEX` comment")
endif()
set(expected "${CMAKE_MATCH_1}")

string(FIND "${output}" " error: " start)
if(NOT failed OR start EQUAL -1)
  message(FATAL_ERROR "Case ${CASE} gave no error, but must fail with: ${expected}\n${output}")
endif()
math(EXPR start "${start} + 8")
string(SUBSTRING "${output}" ${start} -1 first_error)
string(FIND "${first_error}" " error: " length)
string(SUBSTRING "${first_error}" 0 ${length} first_error)
if(NOT first_error MATCHES "${expected}")
  message(FATAL_ERROR "The first error of case ${CASE} does not match: ${expected}\n${output}")
endif()
