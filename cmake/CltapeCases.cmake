# The part of CltapeTests.cmake that CTest runs too: it makes a test's command, and a test for each case of a program.
# The functions read the variables that _cltape_add_test() sets. No word ever stands in a list.
cmake_policy(VERSION 3.25)

# Adds a word to the code in a variable.
function(_cltape_append_quoted code_variable text)
  set(equals "=")
  while("${text}]" MATCHES "]${equals}]")
    string(APPEND equals "=")
  endwhile()
  # CMake drops a line break that follows the opening bracket.
  set(${code_variable} "${${code_variable}} [${equals}[\n${text}]${equals}]" PARENT_SCOPE)
endfunction()

function(_cltape_record_command result test)
  string(REGEX REPLACE "[][\\\\.*+?^$()|]" "\\\\\\0" pattern "${test}")
  string(REPLACE "'" "'\\''" pattern "${pattern}")
  string(REPLACE "'" "'\\''" folder "${test_dir}")
  set(command "CLTAPE_MODE=record ctest --test-dir '${folder}' -R '^${pattern}$'")
  if(NOT configuration STREQUAL "")
    string(APPEND command " -C '${configuration}'")
  endif()
  set(${result} "${command}" PARENT_SCOPE)
endfunction()

# The code for a test's command, up to its "--".
function(_cltape_launcher_words result test)
  set(words "")
  _cltape_append_quoted(words "${cltape}")
  if(launcher STREQUAL "sim")
    string(APPEND words " sim --expect-calls")
  else()
    string(APPEND words " tape")
    _cltape_append_quoted(words "${trace_path}")
    if(arg_TRACE STREQUAL "")
      _cltape_append_quoted(words "--name=${test}")
    endif()
    _cltape_record_command(record_command "${test}")
    _cltape_append_quoted(words "--record-command=${record_command}")
    if(arg_CASES STREQUAL "gtest")
      string(APPEND words " --skip-status=77")
    endif()
  endif()
  set(${result} "${words} ${arg_OPTIONS} --" PARENT_SCOPE)
endfunction()

function(_cltape_set_properties test)
  set(code "set_tests_properties(\"\${test}\" PROPERTIES WORKING_DIRECTORY \"\${directory}\"")
  if(arg_CASES STREQUAL "gtest")
    string(APPEND code " SKIP_RETURN_CODE 77")
  endif()
  cmake_language(EVAL CODE "${code} ${arg_PROPERTIES})")
endfunction()

# With no test at all, CTest would report that all is well.
function(_cltape_add_failure problem)
  add_test("${arg_NAME}" sh -c [[printf '%s\n' "$0"; exit 1]] "${problem}")
  _cltape_set_properties("${arg_NAME}")
endfunction()

function(_cltape_add_cases)
  set(case_command "")
  _cltape_append_quoted(case_command "${cltape}")
  string(APPEND case_command " case --framework ${arg_CASES}")
  # The stub serves a program whose statics call OpenCL, and the drop-in one that can't start without a libOpenCL.
  cmake_language(EVAL CODE "
    execute_process(COMMAND \"\${cltape}\" run --stub -- ${case_command} --list -- ${arg_COMMAND}
                    WORKING_DIRECTORY \"\${directory}\" INPUT_FILE /dev/null TIMEOUT 120
                    RESULT_VARIABLE status OUTPUT_VARIABLE rest ERROR_VARIABLE errors)")
  if(NOT status EQUAL 0)
    _cltape_add_failure("${errors}cltape: the cases of ${arg_NAME} could not be listed (${status}). Is everything built?")
    return()
  endif()

  set(any FALSE)
  while(rest MATCHES "^([^\n]*)\n(.*)$")
    set(case "${CMAKE_MATCH_1}")
    set(rest "${CMAKE_MATCH_2}")
    if((arg_INCLUDE STREQUAL "" OR case MATCHES "${arg_INCLUDE}") AND
       (arg_EXCLUDE STREQUAL "" OR NOT case MATCHES "${arg_EXCLUDE}"))
      set(any TRUE)
      set(test "${arg_NAME}.${case}")
      _cltape_launcher_words(words "${test}")
      cmake_language(EVAL CODE "add_test(\"\${test}\" ${words} ${case_command} \"--name=\${case}\" -- ${arg_COMMAND})")
      _cltape_set_properties("${test}")
    endif()
  endwhile()
  if(NOT any)
    _cltape_add_failure("cltape: INCLUDE and EXCLUDE leave ${arg_NAME} no case")
  endif()
endfunction()
