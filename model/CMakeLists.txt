cltape_library(model USES cltape_language)
