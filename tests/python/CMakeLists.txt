# Python can't load a sanitizer's runtime late, and Debian's is the one that has PyOpenCL.
if(NOT CLTAPE_SANITIZE)
  foreach(part sim tapes)
    add_test(NAME python.${part} COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider
                                         ${CMAKE_CURRENT_SOURCE_DIR}/${part}_test.py)
    set_tests_properties(python.${part} PROPERTIES TIMEOUT 900 ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  endforeach()
endif()
