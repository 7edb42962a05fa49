#include "core/device/cpu/prefetch.h"

#include "core/device/fetch.h"
#include "core/shading/surface.h"

namespace restir {
namespace {

/// As if the image repeated: a wrong guess only wastes the request.
RESTIR_HD void prefetch_texels(const TextureView& view, Vec2 uv) {
    const Vec2 st = view.texture.map(uv);
    const int bytes = view.texel_type == TexelType::uint8 ? 1 : view.texel_type == TexelType::uint16 ? 2 : 4;
    const int x = clamp(int(saturate(fraction(st.x)) * float(view.width) - 0.5F), 0, view.width - 1);
    const int y = clamp(int(saturate(fraction(st.y)) * float(view.height) - 0.5F), 0, view.height - 1);
    for (const int row : {y, min(y + 1, view.height - 1)})
        prefetch(static_cast<const char*>(view.texels) + (size_t(row) * view.width + x) * view.channels * bytes);
}

}  // namespace

void prefetch_surfaces(const SceneView& scene, std::span<const Hit> hits) {
    for (const auto& [point, t] : hits) {
        if (point.exists()) prefetch(scene.instances[point.instance].triangles + point.primitive);
    }
    if (scene.textures.textures == nullptr) return;
    for (const auto& [point, t] : hits) {
        if (!point.exists()) continue;
        const InstanceView& instance = scene.instances[point.instance];
        if (instance.uvs == nullptr) continue;
        const Material& material = scene.materials[instance.material];
        for (const int32_t texture :
             {material.color.texture, material.roughness.texture, material.relief.map.texture}) {
            if (texture != none && scene.textures.is_plain(texture))
                prefetch_texels(scene.textures.textures[texture], texture_coordinates(instance, point));
        }
    }
}

}  // namespace restir
