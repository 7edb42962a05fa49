# Programs under ASan and UBSan, for a build with clang: see scripts/fuzz and `scripts/test --sanitize`.
function(add_sanitized name sanitizers)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name} PRIVATE restir_options libdeflate::libdeflate_shared ${CMAKE_DL_LIBS})
  target_precompile_headers(${name} PRIVATE <Eigen/Geometry> <nlohmann/json.hpp> <fmt/format.h> <filesystem>)
  target_compile_options(${name} PRIVATE -gline-tables-only -fsanitize=${sanitizers} -fno-sanitize-recover=all
                         -fno-sanitize=vptr)
  target_link_options(${name} PRIVATE -fsanitize=${sanitizers})
endfunction()

file(GLOB_RECURSE parser_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/core/import/*.cpp)
foreach(name error atomic_file image/image_file image/display image/npy render/job scene/scene scene/animation scene/camera)
  list(APPEND parser_sources ${PROJECT_SOURCE_DIR}/core/${name}.cpp)
endforeach()
add_sanitized(restir_fuzz fuzzer,address,undefined parsers.cpp ${parser_sources})
target_compile_options(restir_fuzz PRIVATE -O1)

# The unit tests need no integrator. Optimising would take longer than it saves, but for the tests of samplers.
find_package(doctest REQUIRED)
file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/core/*.cpp ${PROJECT_SOURCE_DIR}/tests/*.cpp)
list(FILTER unit_sources EXCLUDE REGEX "/core/device/cuda/|/tests/fuzz/")
add_sanitized(restir_sanitized_tests address,undefined ${unit_sources}
              ${PROJECT_SOURCE_DIR}/integrators/resampling/pairing.cpp)
target_link_libraries(restir_sanitized_tests PRIVATE doctest::doctest)
target_compile_options(restir_sanitized_tests PRIVATE -O0)
restir_compile_by_folder(restir_sanitized_tests)
target_compile_definitions(restir_sanitized_tests PRIVATE DOCTEST_COUNTER=__COUNTER__)
list(FILTER unit_sources INCLUDE REGEX "/tests/(shading|lights|math|kit)/|/core/shading/")
set_source_files_properties(${unit_sources} PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
