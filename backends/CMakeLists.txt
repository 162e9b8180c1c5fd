cltape_library(backends USES cltape_model ${CMAKE_DL_LIBS})
target_include_directories(cltape_backends PRIVATE src)
cltape_generate(cltape_backends real_backend.h real_calls.cc)
