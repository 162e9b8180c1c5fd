cltape_library(simulator USES cltape_engine)
