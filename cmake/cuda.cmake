# The CUDA device, and a second compilation of every kernel source.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90)  # Newer cards compile the PTX of 90 when they first load it.
endif()
if(NOT DEFINED CMAKE_CUDA_HOST_COMPILER)
  set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
endif()
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13.4)
  message(FATAL_ERROR "restir needs nvcc 13.4, and ${CMAKE_CUDA_COMPILER} is ${CMAKE_CUDA_COMPILER_VERSION}")
endif()
# The runtime and its headers are nvcc's own. FindCUDAToolkit overlooks the one in NVIDIA's Python packages, and would
# take any other version that the system has.
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
set(CMAKE_CUDA_STANDARD 23)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
target_compile_definitions(restir_cpu_kernels PRIVATE RESTIR_HAS_CUDA)
set_source_files_properties(core/device/device.cpp PROPERTIES COMPILE_DEFINITIONS RESTIR_HAS_CUDA)
add_library(restir_cuda_host OBJECT core/device/cuda/cuda_device.cpp core/device/cuda/wave_runner.cpp)
target_link_libraries(restir_cuda_host PRIVATE restir_options)
target_include_directories(restir_cuda_host SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_sources(restir_core PRIVATE $<TARGET_OBJECTS:restir_cuda_host>)

# Compiles SOURCES with nvcc and adds them to TARGET. Unlike the host's, this fast math keeps infinities and NaNs.
# Each folder is one unit, since nvcc spends most of a file's time on its headers.
function(restir_add_cuda target)
  foreach(source ${ARGN})
    restir_folder_name(folder ${source})
    list(APPEND folders ${folder})
    string(APPEND includes_${folder} "#include \"${source}\"\n")
  endforeach()
  list(REMOVE_DUPLICATES folders)
  foreach(folder IN LISTS folders)
    set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/cuda/${folder}.cu)
    file(CONFIGURE OUTPUT ${wrapper} CONTENT "${includes_${folder}}")
    list(APPEND wrappers ${wrapper})
  endforeach()
  add_library(${target}_cuda OBJECT ${wrappers})
  target_link_libraries(${target}_cuda PRIVATE restir_options)
  target_compile_options(${target}_cuda PRIVATE --use_fast_math --expt-relaxed-constexpr -lineinfo)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_cuda>)
endfunction()

restir_add_cuda(restir_core ${kernel_sources} ${PROJECT_SOURCE_DIR}/core/device/cuda/trace_wave.cu)
