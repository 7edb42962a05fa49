# What a wheel holds besides the Python package. Its binaries find the libraries of the environment that it is put in.
set_target_properties(restir PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
set_target_properties(_restir PROPERTIES INSTALL_RPATH "$ORIGIN/../..")
install(TARGETS restir DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(TARGETS _restir DESTINATION .)
install(FILES experiments/bindings/_restir.pyi DESTINATION _restir-stubs RENAME __init__.pyi)

# The studies name their scenes by relative paths, so the layout stays.
install(DIRECTORY data DESTINATION restir/bundled PATTERN __pycache__ EXCLUDE)
install(DIRECTORY experiments/studies experiments/notebooks DESTINATION restir/bundled/experiments)

set(commit "")
if(EXISTS ${PROJECT_SOURCE_DIR}/.git)
  execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=* WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                  OUTPUT_VARIABLE commit)
endif()
file(WRITE ${PROJECT_BINARY_DIR}/commit.txt "${commit}")
install(FILES ${PROJECT_BINARY_DIR}/commit.txt DESTINATION restir)
