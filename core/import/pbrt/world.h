#pragma once

#include "core/import/pbrt/lights.h"
#include "core/import/pbrt/materials.h"

namespace restir::pbrt {

/// A name in a directive, and where that stands.
struct Reference {
    std::string name;
    Place place;
};

/// What the directives before a shape say about it.
struct Appearance {
    Reference material, inside, outside;
    std::shared_ptr<const AreaLight> area_light;
    bool reversed = false;
};

/// Shapes and object instances. Their names are looked up at the end, as they may be defined after their use.
class World {
public:
    World(const Source& source, Textures& textures, Materials& materials)
        : source_(source), textures_(textures), materials_(materials) {}

    void add_shape(Statement& statement, const Transform& to_world, const Appearance& appearance);
    void begin_object(const Reference& name);
    void end_object() { open_object_ = nullptr; }
    void add_instance(const Reference& object, const Transform& to_world);

    /// Fills the scene's instances.
    void finish();

private:
    struct Part {
        Instance instance;
        Reference material, inside, outside;
        std::optional<Parameter> alpha;
    };
    struct Object {
        std::vector<Part> parts;
        bool resolved = false;
    };

    void resolve(Part& part);

    const Source& source_;
    Textures& textures_;
    Materials& materials_;
    std::vector<Part> parts_;
    std::map<std::string, Object> objects_;
    Object* open_object_ = nullptr;
    std::vector<std::pair<Reference, Transform>> placements_;
};

}  // namespace restir::pbrt
