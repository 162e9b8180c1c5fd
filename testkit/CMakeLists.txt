# cltape::testkit: the only library that needs GoogleTest. It is built only for a target that links it.
cltape_library(testkit USES cltape::cltape cltape_rerun)
add_library(cltape::testkit ALIAS cltape_testkit)
set_target_properties(cltape_testkit PROPERTIES EXCLUDE_FROM_ALL ON DISABLE_PRECOMPILE_HEADERS ON)
cltape_generate(cltape_testkit mock_backend.h)
include(${PROJECT_SOURCE_DIR}/cmake/CltapeGoogleTest.cmake)
