cltape_library(backends USES cltape_model)
cltape_generate(cltape_backends real_backend.h real_calls.cc)
