add_test(NAME layout.TheTreeKeepsItsRules
         COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/scripts/check_layout.py ${PROJECT_SOURCE_DIR})
add_test(NAME layout.EachBrokenRuleIsFound COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/layout_test.py)
