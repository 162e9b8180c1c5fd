cltape_library(analysis USES cltape_backends cltape_recorder cltape_simulator)
include(reproducer/embed.cmake)

target_link_libraries(cltape_analysis PRIVATE PNG::PNG)
