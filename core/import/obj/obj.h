// Wavefront OBJ geometry and MTL materials.
#pragma once

#include "core/import/context.h"

namespace restir::obj {

/// A name as a file gives it, and where.
struct Mention {
    std::string name, place;
};

struct Part {
    Mention material;  ///< has no name for faces that come before any `usemtl`
    Mesh mesh;
};

struct Geometry {
    std::vector<Part> parts;
    std::vector<Mention> libraries;
    bool has_points_or_lines = false;
    std::string free_form_place;  ///< of the first free-form surface, if there is one
};

enum class Reading : uint8_t {
    one_mesh,  ///< one part, blind to materials, smoothing groups and vertex colours
    scene,     ///< a part for each material
};

Geometry read_geometry(const std::filesystem::path& file, Reading reading);

/// What an MTL file says of one material.
struct Appearance {
    int32_t material = none;
    Emission emission;
};

/// Adds those materials of an MTL file to the scene that are keys of `wanted`, and fills in their values.
void read_materials(const std::filesystem::path& file, std::map<std::string, Appearance>& wanted,
                    ImportContext& context);

}  // namespace restir::obj
