cltape_library(base USES Threads::Threads ${CMAKE_DL_LIBS})

# It sets a macro for fmt's headers.
set_source_files_properties(text/text.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Its users compile it for themselves.
set_source_files_properties(os/linux/bare_library.cc PROPERTIES HEADER_FILE_ONLY ON)
