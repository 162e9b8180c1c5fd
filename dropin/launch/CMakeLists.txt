cltape_library(launch USES cltape_api)
