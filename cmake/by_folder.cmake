# Sets RESULT to a name for the folder of SOURCE, such as core_import_pbrt.
function(restir_folder_name result source)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
  string(MAKE_C_IDENTIFIER ${folder} ${result})
  return(PROPAGATE ${result})
endfunction()

# Compiles the host sources of TARGET that share a folder as one unit. They then instantiate the libraries'
# templates once, which saves a third of their time. Names in their anonymous namespaces must differ.
function(restir_compile_by_folder target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "\\.kernel\\.cpp$")
  foreach(source IN LISTS sources)
    restir_folder_name(folder ${source})
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()
