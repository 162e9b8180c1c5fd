cltape_library(language USES cltape_api)
