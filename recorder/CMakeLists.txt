cltape_library(recorder USES cltape_model cltape_trace)
