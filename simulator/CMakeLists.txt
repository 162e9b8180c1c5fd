cltape_library(simulator USES cltape_model Threads::Threads)
