#pragma once

#include "core/import/native/textures.h"

namespace restir::native {

/// A material, and the medium that fills the objects made of it.
struct Substance {
    int32_t material = 0;
    int32_t inside = none;
};

class MaterialReader {
public:
    /// Reads every material in `table`.
    MaterialReader(Scene& scene, TextureReader& textures, const std::optional<JsonValue>& table);

    /// A material, or the name of one.
    Substance read(const JsonValue& value, const std::string& name = {});
    /// What an object has if it names no material.
    Substance fallback();

private:
    Substance named(const std::string& name, const JsonValue& user);

    Scene& scene_;
    TextureReader& textures_;
    Definitions definitions_;
    std::map<std::string, Substance> known_;
    std::optional<Substance> fallback_;
};

/// {"absorption": …} as an index into `scene.media`, or `none` for null.
int32_t read_medium(Scene& scene, const JsonValue& value);

}  // namespace restir::native
