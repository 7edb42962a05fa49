#include "core/scene/flat_materials.h"

#include "core/error.h"
#include "core/shading/coat_table.h"
#include "core/shading/make_bsdf.h"

namespace restir {
namespace {

/// Appends the steps that push `param`, where the stack already holds `depth` values.
void compile(const Scene& scene, const Param& param, int depth, int nesting, size_t last_step,
             std::vector<TextureStep>& steps) {
    constexpr int max_nesting = 64;
    if (depth >= texture_stack_size || nesting > max_nesting || steps.size() >= last_step) {
        throw InputError("{}: a texture is built from too many others", scene.name());
    }
    if (param.texture != none) {
        const Texture& texture = scene.textures[param.texture];
        const Param operands[] = {texture.a, texture.b, texture.amount};
        for (int i = 0; i < operand_count(texture.type); ++i) {
            compile(scene, operands[i], depth + i, nesting + 1, last_step, steps);
        }
    }
    steps.push_back({param.value, param.texture});
}

TextureSet flatten_textures(const Scene& scene, ArrayStore& store) {
    constexpr size_t max_steps = 1024;
    std::vector<TextureView> views;
    std::vector<TextureStep> steps;
    std::map<int32_t, const uint8_t*> texels;
    std::map<std::vector<float>, const float*> tables;
    for (const Texture& texture : scene.textures) {
        TextureView view{texture};
        if (texture.type == TextureType::image) {
            std::vector<float> table;
            view = host_image_view(scene, texture, table);
            if (!texels.contains(texture.image))
                texels[texture.image] = store.share(scene.images[texture.image]->bytes);
            if (!tables.contains(table)) tables[table] = store.copy(table);
            view.texels = texels[texture.image];
            view.decoded_bytes = tables[table];
        }
        view.first_step = uint32_t(steps.size());
        compile(scene, {splat(1), int32_t(views.size())}, 0, 0, steps.size() + max_steps, steps);
        view.step_count = uint32_t(steps.size()) - view.first_step;
        views.push_back(view);
    }
    return {store.copy(views), store.copy(steps)};
}

std::vector<Material> complete_materials(const Scene& scene) {
    std::vector<Material> materials = scene.materials;
    std::vector<int> lobes;
    for (Material& material : materials) {
        material.needs_tangent = material.anisotropic || !is_black(material.anisotropy.value);
        int count = max(lobe_bound(material), 1);
        if (material.type == MaterialType::mix || material.type == MaterialType::sided) {
            const int first = lobes[material.first];
            const int second = lobes[material.second];
            count = material.type == MaterialType::mix ? first + second : max(first, second);
            material.needs_tangent =
                materials[material.first].needs_tangent || materials[material.second].needs_tangent;
        }
        if (count > max_lobes) {
            throw InputError("{}: material '{}' mixes {} lobes, and the limit is {}", scene.name(),
                             scene.material_names[lobes.size()], count, max_lobes);
        }
        lobes.push_back(count);
    }
    return materials;
}

}  // namespace

TextureView host_image_view(const Scene& scene, const Texture& texture, std::vector<float>& decoded_bytes) {
    const Bitmap& bitmap = *scene.images[texture.image];
    decoded_bytes.resize(256);
    for (int code = 0; code < 256; ++code) decoded_bytes[code] = decode(texture, float(code) / 255);
    return {texture,       bitmap.bytes.data(), decoded_bytes.data(), bitmap.width,
            bitmap.height, bitmap.channels,     bitmap.type};
}

void flatten_materials(const Scene& scene, ArrayStore& store, SceneView& view) {
    std::vector<Material> materials = complete_materials(scene);
    view.coat_tables = store.copy(build_coat_tables(materials));
    view.materials = store.copy(materials);
    view.textures = flatten_textures(scene, store);
    if (scene.media.size() > MediumStack::max_media) {
        throw InputError("{}: {} media, and the limit is {}", scene.name(), scene.media.size(), MediumStack::max_media);
    }
    std::vector<MediumView> media;
    media.reserve(scene.media.size());
    for (const Medium& medium : scene.media)
        media.push_back({medium.absorption, medium.ior, medium.priority, medium.nested});
    view.media = store.copy(media);
}

}  // namespace restir
