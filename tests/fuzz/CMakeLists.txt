# The parsers alone, for a build with clang: see scripts/fuzz.
file(GLOB_RECURSE parser_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/core/import/*.cpp)
foreach(name error atomic_file image/image_file image/display image/npy render/job scene/scene scene/animation scene/camera)
  list(APPEND parser_sources ${PROJECT_SOURCE_DIR}/core/${name}.cpp)
endforeach()
add_executable(restir_fuzz EXCLUDE_FROM_ALL parsers.cpp ${parser_sources})
target_link_libraries(restir_fuzz PRIVATE restir_options libdeflate::libdeflate_shared)
target_precompile_headers(restir_fuzz PRIVATE <Eigen/Geometry> <nlohmann/json.hpp> <fmt/format.h> <filesystem>)
target_compile_options(restir_fuzz PRIVATE -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined
                       -fno-sanitize-recover=all -fno-sanitize=vptr)
target_link_options(restir_fuzz PRIVATE -fsanitize=fuzzer,address,undefined)
