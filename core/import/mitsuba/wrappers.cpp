// The BSDFs that wrap others: twosided, mask, blendbsdf, bumpmap and normalmap.
#include "core/import/mitsuba/importer.h"

namespace restir::mitsuba {
namespace {

constexpr int max_blended = 8;

Param product(Param a, Param b, Scene& scene) {
    if (a.texture == none || b.texture == none) return {a.value * b.value, std::max(a.texture, b.texture)};
    return {splat(1), scene.add_texture({.type = TextureType::product, .a = a, .b = b})};
}

/// A BSDF whose two children are `first` and `second`.
Bsdf pair_of(MaterialType type, const Bsdf& first, const Bsdf& second, Scene& scene) {
    return {{.type = type, .first = scene.add_material(first.material), .second = scene.add_material(second.material)},
            first.leaves + second.leaves,
            first.textured || second.textured,
            first.has_relief || second.has_relief,
            first.transmits || second.transmits};
}

}  // namespace

Bsdf Importer::wrapped(Object& object) {
    Object* const child = object.child("bsdf");
    if (child == nullptr) throw InputError("{}: {} needs a bsdf inside it", object.place, object.title());
    return bsdf(*child);
}

/// The material for both sides. Behind, Mitsuba mirrors a relief's normal in the surface, where we would negate it.
Material Importer::back_of(Material material) {
    material.back = BackFace::same;
    if (material.relief.type == Relief::Type::bump) material.relief.map.value *= -1;
    if (material.relief.type == Relief::Type::normal_map) material.relief.scale = {-1, -1};
    if (material.type == MaterialType::mix || material.type == MaterialType::sided) {
        const int32_t first = scene_.add_material(back_of(scene_.materials[material.first]));
        const bool is_mix = material.type == MaterialType::mix;
        material.second = is_mix ? scene_.add_material(back_of(scene_.materials[material.second])) : first;
        material.first = first;
    }
    return material;
}

Bsdf Importer::two_sided(Object& object) {
    const std::vector<Object*> children = object.children("bsdf");
    if (children.empty() || children.size() > 2) {
        throw InputError("{}: {} takes one bsdf or two, not {}", object.place, object.title(), children.size());
    }
    Bsdf front = bsdf(*children.front());
    Bsdf back = bsdf(*children.back());
    if (front.transmits || back.transmits) {
        context_.unsupported(object.place, "'twosided' around a bsdf that transmits", "that bsdf alone");
        return front;
    }
    back.material = back_of(back.material);
    if (children.size() == 1 && !front.has_relief) return back;
    Bsdf result = pair_of(MaterialType::sided, front, back, scene_);
    result.leaves = std::max(front.leaves, back.leaves);
    return result;
}

Bsdf Importer::mask(Object& object) {
    Bsdf result = wrapped(object);
    result.material.opacity =
        product(result.material.opacity, param(object, "opacity", 0.5F, Quantity::scalar), scene_);
    result.transmits = true;
    return result;
}

Bsdf Importer::blend(Object& object) {
    const std::vector<Object*> children = object.children("bsdf");
    if (children.size() != 2) {
        throw InputError("{}: {} takes two bsdfs, not {}", object.place, object.title(), children.size());
    }
    Object* const unnamed = object.before_version_2 && !object.has("weight") ? object.child("texture") : nullptr;
    if (unnamed == nullptr) object.require("weight");
    const Param weight =
        unnamed != nullptr ? texture(*unnamed, Quantity::scalar) : param(object, "weight", 0.5F, Quantity::scalar);
    const Bsdf first = bsdf(*children[0]);
    const Bsdf second = bsdf(*children[1]);
    if (first.leaves + second.leaves > max_blended) {
        context_.unsupported(object.place, fmt::format("blend of more than {} bsdfs", max_blended), "its first bsdf");
        return first;
    }

    // Only the outermost material's opacity counts, so the children's moves up, and the weight is of what is left.
    const auto opacity = [](const Bsdf& part) {
        return part.material.type == MaterialType::interface ? constant(0) : part.material.opacity;
    };
    const Param a = opacity(first);
    const Param b = opacity(second);
    const bool constant_opacities = a.texture == none && b.texture == none;
    const bool a_clear = is_black(a.value);
    Bsdf result = a_clear ? second : first;
    if (!a_clear && !is_black(b.value)) {
        result = pair_of(MaterialType::mix, first, second, scene_);
        result.material.amount = weight;
        if (a.value == b.value && a.texture == b.texture) {
            result.material.opacity = a;
            return result;
        }
        if (constant_opacities && weight.texture == none) {
            const float share = saturate(weight.value.x);
            result.material.amount = constant(share * b.value.x / mix(a.value.x, b.value.x, share));
        } else {
            context_.unsupported(object.place, "textured blend of bsdfs whose masks differ", "a blend under one mask");
        }
    }
    result.transmits = true;
    result.material.opacity =
        constant_opacities && weight.texture == none
            ? constant(mix(a.value.x, b.value.x, saturate(weight.value.x)))
            : Param{splat(1), scene_.add_texture({.type = TextureType::mix, .a = a, .b = b, .amount = weight})};
    return result;
}

Bsdf Importer::with_relief(Object& object) {
    Bsdf result = wrapped(object);
    Object* const map = object.child("texture");
    if (map == nullptr) throw InputError("{}: {} needs a texture inside it", object.place, object.title());
    Relief relief;
    if (object.type == "normalmap") {
        relief.type = Relief::Type::normal_map;
        relief.map = texture(*map, Quantity::coefficient);
    } else {
        relief.type = Relief::Type::bump;
        relief.map = texture(*map, Quantity::scalar);
        relief.map.value *= float(object.number("scale", 1));
    }
    relief.flips_hidden = object.flag("flip_invalid_normals", true);
    relief.shadowed = object.flag("use_shadowing_function", true);
    if (result.has_relief) {
        context_.unsupported(object.place, "bump or normal map around another", "the inner one alone");
        return result;
    }
    result.material.relief = relief;
    result.has_relief = true;
    return result;
}

}  // namespace restir::mitsuba
