#pragma once

#include "core/import/pbrt/parameters.h"

namespace restir::pbrt {

class Textures {
public:
    explicit Textures(const Source& source) : source_(source) {}

    /// `type` is "float" or "spectrum"; each has its own names.
    void define(const std::string& name, const std::string& type, Statement statement);

    /// A parameter that may be a constant or name a texture.
    std::optional<Param> find_scalar(Statement& statement, std::string_view name);
    std::optional<Param> find_color(Statement& statement, std::string_view name, Role role);
    Param scalar(Statement& statement, std::string_view name, float fallback) {
        return find_scalar(statement, name).value_or(constant(fallback));
    }
    Param color(Statement& statement, std::string_view name, float fallback, Role role = Role::reflectance) {
        return find_color(statement, name, role).value_or(constant(fallback));
    }
    /// The value of a `float` or `texture` parameter.
    Param scalar(const Parameter& parameter);

    /// An image with v = 0 at its bottom row. `encoding` is that of a PNG; other formats have their own.
    Texture image(const Parameter& filename, Encoding encoding = Encoding::srgb) const;
    Param product(const Param& a, const Param& b);

    /// Reads the images, and settles what depends on their contents.
    void finish();

private:
    Param read(Statement& statement, bool is_scalar);
    Param read_image(Statement& statement, bool is_scalar);
    UvMap read_mapping(Statement& statement) const;

    const Source& source_;
    Named<Param> scalars_{"float texture"}, colors_{"spectrum texture"};
    std::vector<int32_t> alpha_if_present_;
};

}  // namespace restir::pbrt
