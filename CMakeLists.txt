cmake_minimum_required(VERSION 4.4)
if(SKBUILD)
  include(cmake/wheel_toolchain.cmake)
endif()
project(restir VERSION 0.1.0 LANGUAGES CXX)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "restir needs GCC 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}")
endif()

option(RESTIR_CUDA "Build the CUDA device" OFF)
option(RESTIR_NATIVE "Use every instruction of this processor, in place of x86-64-v3" OFF)
option(RESTIR_TESTS "Build the C++ tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
include(cmake/by_folder.cmake)

find_package(Eigen3 REQUIRED)
find_package(embree 4 REQUIRED)
find_package(fmt REQUIRED)
find_package(libdeflate REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenImageDenoise 2 REQUIRED)  # Only its header: core/reconstruction opens the library on first use.
find_package(OpenImageIO REQUIRED)
find_package(pugixml REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)
# OpenImageIO asks for fmt as headers alone, which would compile all of it again in every source.
set_target_properties(fmt::fmt-header-only PROPERTIES INTERFACE_COMPILE_DEFINITIONS "")

# Flags and libraries that every target shares. Never -ffast-math: it removes the checks for non-finite values.
add_library(restir_options INTERFACE)
set(cxx_flags -Wall -Wextra -Wno-missing-field-initializers -fno-math-errno -fno-trapping-math -fopenmp-simd)
if(RESTIR_NATIVE)
  list(APPEND cxx_flags -march=native)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND cxx_flags -march=x86-64-v3 -mtune=generic)
endif()
target_compile_options(restir_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${cxx_flags}>")
target_compile_definitions(restir_options INTERFACE RESTIR_VERSION="${PROJECT_VERSION}")
target_include_directories(restir_options INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(restir_options INTERFACE Eigen3::Eigen embree fmt::fmt nlohmann_json::nlohmann_json
                      OpenImageIO::OpenImageIO pugixml::pugixml TBB::tbb ZLIB::ZLIB)

# A `.kernel.cpp` file defines passes. It is compiled once for each device.
file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS core/*.cpp integrators/*.cpp)
set(kernel_sources ${host_sources})
list(FILTER kernel_sources INCLUDE REGEX "\\.kernel\\.cpp$")
list(FILTER host_sources EXCLUDE REGEX "\\.kernel\\.cpp$|/core/device/cuda/")

add_library(restir_cpu_kernels OBJECT ${kernel_sources})
target_link_libraries(restir_cpu_kernels PRIVATE restir_options)
# Shading waits on chains of roots and divisions, which scheduling overlaps. Packing a Vec3 into a vector only stalls it.
target_compile_options(restir_cpu_kernels PRIVATE -O3 -fno-stack-protector
                       "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure;-fno-tree-slp-vectorize>")
target_precompile_headers(restir_cpu_kernels PRIVATE <embree4/rtcore.h> <cmath> <functional> <map> <memory> <span>
                          <string> <vector>)
# Its two schedules must round alike.
set_source_files_properties(integrators/time_of_flight/tof_reuse.kernel.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off
                            SKIP_PRECOMPILE_HEADERS ON)

add_library(restir_core STATIC ${host_sources} $<TARGET_OBJECTS:restir_cpu_kernels>)
target_link_libraries(restir_core PUBLIC restir_options $<LINK_ONLY:libdeflate::libdeflate_shared> ${CMAKE_DL_LIBS})
target_precompile_headers(restir_core PRIVATE <Eigen/Geometry> <nlohmann/json.hpp> <fmt/format.h> <filesystem>)
restir_compile_by_folder(restir_core)

# Each source in shifts/ adds values of restir_pt's `shift`, through the function that its stem names.
file(GLOB shift_sources CONFIGURE_DEPENDS integrators/restir_pt/shifts/*.cpp)
list(TRANSFORM shift_sources REPLACE "^.*/([^./]+)[^/]*$" "X(\\1)")
list(JOIN shift_sources " " shift_files)
file(CONFIGURE OUTPUT generated/shift_files.h CONTENT "#define RESTIR_SHIFT_FILES(X) ${shift_files}\n")
set_source_files_properties(integrators/restir_pt/shift_registry.cpp PROPERTIES
                            INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)

if(RESTIR_CUDA)
  include(cmake/cuda.cmake)
endif()

add_subdirectory(cli)
add_subdirectory(experiments/bindings)
if(SKBUILD)
  include(cmake/wheel.cmake)
else()
  add_subdirectory(experiments/bench)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_subdirectory(tests/fuzz)
endif()
if(RESTIR_TESTS)
  add_subdirectory(tests)
endif()
