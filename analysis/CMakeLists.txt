# The test kit reruns edited kernels, and needs none of the rest.
cltape_library(rerun FROM walk/ plan/ rerun/ USES cltape_backends cltape_recorder cltape_simulator)
if(NOT cltape_has_command)
  return()
endif()

cltape_library(analysis FROM arrays/ extract/ reports/ reproducer/ text/ USES cltape_rerun)
include(reproducer/embed.cmake)
target_link_libraries(cltape_analysis PRIVATE PNG::PNG)
