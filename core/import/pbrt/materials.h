#pragma once

#include "core/import/pbrt/textures.h"

namespace restir::pbrt {

/// Materials and media. Only those that a shape uses reach the scene.
class Materials {
public:
    Materials(const Source& source, Textures& textures) : source_(source), textures_(textures) {}

    void define(const std::string& name, Statement statement);
    /// Defines the material of a `Material` directive, and returns the name that it is given.
    std::string define_unnamed(Statement statement);
    void define_medium(const std::string& name, Statement statement);

    /// Indices into the scene. The empty name is the default material, and no medium.
    int32_t material(const std::string& name, const Place& user);
    int32_t medium(const std::string& name, const Place& user);
    /// `material`, as a shape with this `alpha` has it.
    int32_t with_opacity(int32_t material, const Param& alpha);

private:
    Material read(Statement& statement);
    void read_roughness(Statement& statement, const std::string& prefix, Material& material);
    void read_ior(Statement& statement, std::string_view name, Material& material) const;
    void read_metal(Statement& statement, const std::string& prefix, Material& material);
    void read_coat(Statement& statement, const std::string& prefix, Material& material);
    void read_relief(Statement& statement, Material& material);
    Medium read_medium(Statement& statement) const;

    const Source& source_;
    Textures& textures_;
    Named<int32_t> materials_{"material"}, media_{"medium"};
    std::map<std::tuple<int32_t, int32_t, float>, int32_t> masked_;
    int32_t default_ = none;
    size_t unnamed_ = 0;
};

}  // namespace restir::pbrt
