// A folder for a test's files, and checks that importers' tests share.
#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <fstream>

#include "core/import/context.h"

namespace restir::scratch {

using Triangles = std::vector<std::array<uint32_t, 3>>;

inline const Material& material_of(const Scene& scene, size_t instance) {
    return scene.materials[scene.instances[instance].material];
}

class Folder {
public:
    Folder() {
        std::string name = (std::filesystem::temp_directory_path() / "restir-XXXXXX").string();
        REQUIRE(mkdtemp(name.data()) != nullptr);
        path = name;
    }
    ~Folder() {
        std::error_code ignored;
        std::filesystem::remove_all(path, ignored);
    }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;

    std::filesystem::path write(const std::string& name, std::string_view bytes) const {
        std::filesystem::create_directories((path / name).parent_path());
        std::ofstream(path / name, std::ios::binary) << bytes;
        return path / name;
    }

    std::filesystem::path path;
};

/// The message of the InputError that `action` throws must be one line, and hold `part`.
template <class Action>
void check_error(Action action, std::string_view part) {
    std::string message = "no error";
    try {
        action();
    } catch (const InputError& error) {
        message = error.what();
    }
    CHECK_MESSAGE(message.contains(part), "'", message, "' lacks '", std::string(part), "'");
    CHECK(!message.contains('\n'));
}

inline void check_near(Vec3 actual, Vec3 expected, float tolerance = 1e-5F) {
    CHECK_MESSAGE(max_component(abs(actual - expected)) <= tolerance,
                  fmt::format("({}, {}, {}) is not ({}, {}, {})", actual.x, actual.y, actual.z, expected.x, expected.y,
                              expected.z));
}

}  // namespace restir::scratch
