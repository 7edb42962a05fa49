#pragma once

#include "core/import/gltf/document.h"

namespace restir::gltf {

class Materials {
public:
    explicit Materials(Document& document) : document_(document), scene_(document.context.scene) {}

    /// An instance that holds the material, emission and medium of `primitive`, and no geometry.
    const Instance& surface(const JsonValue& primitive);

private:
    Instance read(const JsonValue& description, bool vertex_colors);
    void read_color(const JsonValue& description, bool vertex_colors, Material& material);
    void read_layers(const JsonValue& description, Material& material);
    int32_t read_volume(const JsonValue& description, Material& material);
    void refuse_other_layers(const JsonValue& description);

    /// The texture that `object[key]` refers to, or `none`.
    int32_t texture(const JsonValue& object, const std::string& key, Channel channel, Encoding encoding);
    /// `<name>Factor` times `<name>Texture`.
    Param scalar(const JsonValue& object, const std::string& name, double fallback, Channel channel);
    Param color(const JsonValue& object, const std::string& name, float fallback);
    Relief normal_map(const JsonValue& object, const std::string& key);

    Document& document_;
    Scene& scene_;
    std::map<std::pair<const Json*, bool>, Instance> known_;
};

}  // namespace restir::gltf
