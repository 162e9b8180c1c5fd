# The Python package, in python/ of the build folder. With that on PYTHONPATH, pytest finds the plugin as if installed.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cltape/*.py)
foreach(module IN LISTS modules)
  configure_file(${module} ${module} COPYONLY)
endforeach()
file(CONFIGURE OUTPUT cltape.dist-info/METADATA CONTENT "Metadata-Version: 2.1\nName: cltape\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT cltape.dist-info/entry_points.txt CONTENT "[pytest11]\ncltape.pytest_plugin = cltape.pytest_plugin\n")
