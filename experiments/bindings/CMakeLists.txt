find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3 REQUIRED)

# python/ in the build folder is all that PYTHONPATH needs: the extension, and a link to the package's sources.
set(python_folder ${PROJECT_BINARY_DIR}/python)
file(MAKE_DIRECTORY ${python_folder})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/experiments/restir ${python_folder}/restir SYMBOLIC)

pybind11_add_module(_restir NO_EXTRAS module.cpp)
target_link_libraries(_restir PRIVATE restir_core)
target_compile_options(_restir PRIVATE -O1)  # No less: the linker takes this file's copies of the JSON templates.
set_target_properties(_restir PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${python_folder})
