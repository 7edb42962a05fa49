find_package(CLI11 REQUIRED)
find_package(Python 3.12 REQUIRED COMPONENTS Interpreter)

add_executable(restir main.cpp commands.cpp flags.cpp render.cpp)
target_link_libraries(restir PRIVATE restir_core CLI11::CLI11)
target_compile_definitions(restir PRIVATE RESTIR_PYTHON="${Python_EXECUTABLE}")
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)  # It only parses arguments, and builds sooner.
restir_compile_by_folder(restir)
