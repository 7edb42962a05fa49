#pragma once

#include "core/import/pbrt/shapes.h"
#include "core/import/pbrt/textures.h"

namespace restir::pbrt {

/// Adds the light of a `LightSource` directive to the scene.
void add_light(const Source& source, const Textures& textures, Statement& statement, const Transform& to_world);

/// An `AreaLightSource`, waiting for its shapes.
struct AreaLight {
    Emission emission;
    bool by_power = false;  ///< the radiance is that of a primitive of unit area

    AreaLight(const Source& source, const Textures& textures, Statement& statement);
    Emission on(const Shape& shape, Scene& scene, Textures& textures) const;
};

}  // namespace restir::pbrt
