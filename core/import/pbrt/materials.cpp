#include "core/import/pbrt/materials.h"

#include "core/import/spectrum.h"

namespace restir::pbrt {
namespace {

/// No quoted name holds a line break, so names that start with one are ours.
constexpr char unnamed_mark = '\n';

bool is_same(const Param& a, const Param& b) { return a.value == b.value && a.texture == b.texture; }

}  // namespace

void Materials::define(const std::string& name, Statement statement) {
    if (statement.kind.empty() || statement.kind == "none") statement.kind = "interface";
    static const std::set<std::string> version_3 = {"matte", "plastic",   "glass",       "metal", "mirror",
                                                    "uber",  "substrate", "translucent", "disney"};
    if (version_3.contains(statement.kind)) {
        statement.place.fail(
            fmt::format("'{}' is a pbrt-v3 material; convert the file with pbrt --upgrade", statement.kind));
    }
    statement.check_kind("material",
                         {"diffuse", "coateddiffuse", "conductor", "coatedconductor", "dielectric", "thindielectric",
                          "diffusetransmission", "mix", "interface", "hair", "measured", "subsurface"});
    materials_.define(name, std::move(statement));
}

std::string Materials::define_unnamed(Statement statement) {
    std::string name = unnamed_mark + std::to_string(unnamed_++);
    define(name, std::move(statement));
    return name;
}

void Materials::define_medium(const std::string& name, Statement statement) {
    statement.check_kind("medium", {"homogeneous", "uniformgrid", "rgbgrid", "cloud", "nanovdb"});
    media_.define(name, std::move(statement));
}

int32_t Materials::material(const std::string& name, const Place& user) {
    Scene& scene = source_.context.scene;
    if (name.empty()) {
        if (default_ == none) default_ = scene.add_material({});
        return default_;
    }
    return materials_.get(name, user, [&](Statement& statement) {
        return scene.add_material(read(statement), name[0] == unnamed_mark ? "" : name);
    });
}

int32_t Materials::with_opacity(int32_t material, const Param& alpha) {
    if (alpha.texture == none && alpha.value.x >= 1) return material;
    const auto [entry, is_new] = masked_.try_emplace({material, alpha.texture, alpha.value.x});
    if (is_new) {
        Scene& scene = source_.context.scene;
        Material masked = scene.materials[material];
        masked.opacity = alpha;
        entry->second = scene.add_material(masked, scene.material_names[material]);
    }
    return entry->second;
}

void Materials::read_roughness(Statement& statement, const std::string& prefix, Material& material) {
    const Param both = textures_.scalar(statement, prefix + "roughness", 0);
    material.roughness = textures_.find_scalar(statement, prefix + "uroughness").value_or(both);
    material.roughness_v = textures_.find_scalar(statement, prefix + "vroughness").value_or(both);
    if (std::min(material.roughness.value.x, material.roughness_v.value.x) < 0)
        statement.place.fail("a roughness cannot be negative");
    material.anisotropic = !is_same(material.roughness, material.roughness_v);
    material.roughness_scale =
        statement.boolean("remaproughness", true) ? RoughnessScale::square_root : RoughnessScale::alpha;
}

void Materials::read_ior(Statement& statement, std::string_view name, Material& material) const {
    const Parameter* eta = statement.find(name, {"float", "spectrum", "rgb"});
    if (eta == nullptr) return;
    if (eta->type == "float") {
        material.ior = eta->sized(1).reals[0];
    } else {
        material.ior = luminance(source_.color(*eta, Role::unbounded));
        source_.context.note(
            "transport is RGB: a spectral index of refraction is used as one number, without dispersion");
    }
    if (material.ior <= 0) eta->fail("must be positive");
}

void Materials::read_metal(Statement& statement, const std::string& prefix, Material& material) {
    read_roughness(statement, prefix, material);
    const auto eta = textures_.find_color(statement, prefix + "eta", Role::unbounded);
    const auto k = textures_.find_color(statement, prefix + "k", Role::unbounded);
    const auto reflectance = textures_.find_color(statement, "reflectance", Role::reflectance);
    if (!reflectance) {
        material.eta = eta ? *eta : Param{named_spectrum("metal-Cu-eta", {})};
        material.k = k ? *k : Param{named_spectrum("metal-Cu-k", {})};
        return;
    }
    if (eta || k) statement.place.fail("give a conductor 'reflectance', or 'eta' and 'k', not both");
    material.eta = constant(1);
    material.k = *reflectance;
    material.k_is_reflectance = true;
}

void Materials::read_coat(Statement& statement, const std::string& prefix, Material& material) {
    read_ior(statement, prefix + "eta", material);
    const Param thickness = textures_.scalar(statement, "thickness", 0.01F);
    if (thickness.value.x < 0) statement.place.fail("a coat's thickness cannot be negative");
    material.thickness = thickness.texture == none ? thickness.value.x : 0.01F;
    if (thickness.texture != none)
        source_.unsupported(statement.place, "textured coat thickness", "a thickness of 0.01");
    if (!is_black(textures_.color(statement, "albedo", 0).value)) {
        source_.unsupported(statement.place, "scattering inside a coat", "a clear coat");
    }
    statement.ignore({"g", "maxdepth", "nsamples"});
}

void Materials::read_relief(Statement& statement, Material& material) {
    const Param height = textures_.scalar(statement, "displacement", 0);
    if (height.texture != none) material.relief = {.type = Relief::Type::bump, .map = height};
    if (statement.text("normalmap").empty()) return;
    Texture texture = textures_.image(statement.require("normalmap", "string"));
    texture.encoding = Encoding::linear;
    material.relief = {.type = Relief::Type::normal_map, .map = {splat(1), source_.context.scene.add_texture(texture)}};
}

Material Materials::read(Statement& statement) {
    const std::string& kind = statement.kind;
    Material result;
    if (kind == "diffuse") {
        result.color = textures_.color(statement, "reflectance", 0.5F);
    } else if (kind == "diffusetransmission") {
        const Param scale = constant(statement.real("scale", 1, 0));
        result.color = textures_.product(textures_.color(statement, "reflectance", 0.25F), scale);
        result.transmittance = textures_.product(textures_.color(statement, "transmittance", 0.25F), scale);
    } else if (kind == "conductor") {
        result.type = MaterialType::conductor;
        read_metal(statement, "", result);
    } else if (kind == "dielectric" || kind == "thindielectric") {
        result.type = kind == "dielectric" ? MaterialType::dielectric : MaterialType::thin_dielectric;
        result.color = constant(1);
        read_ior(statement, "eta", result);
        if (kind == "dielectric") read_roughness(statement, "", result);
    } else if (kind == "coateddiffuse") {
        result.type = MaterialType::coated_diffuse;
        result.color = textures_.color(statement, "reflectance", 0.5F);
        read_roughness(statement, "", result);
        read_coat(statement, "", result);
    } else if (kind == "coatedconductor") {
        result.type = MaterialType::coated_conductor;
        read_roughness(statement, "interface.", result);
        if (result.anisotropic)
            source_.unsupported(statement.place, "anisotropic coat on a conductor", "its roughness along u");
        result.coat_roughness = result.roughness;
        read_metal(statement, "conductor.", result);
        read_coat(statement, "interface.", result);
    } else if (kind == "mix") {
        const Parameter& names = statement.require("materials", "string").sized(2);
        result.type = MaterialType::mix;
        result.first = material(names.strings[0], names.place);
        result.second = material(names.strings[1], names.place);
        result.amount = textures_.scalar(statement, "amount", 0.5F);
    } else if (kind == "interface") {
        result.type = MaterialType::interface;
    } else {
        source_.unsupported(statement.place, kind + " material", "a diffuse one");
        result.color = textures_.color(statement, "reflectance", 0.5F);
        return result;
    }
    if (result.type != MaterialType::interface && result.type != MaterialType::mix) read_relief(statement, result);
    statement.finish();
    return result;
}

Medium Materials::read_medium(Statement& statement) const {
    if (statement.kind != "homogeneous" || !statement.text("preset").empty()) {
        source_.unsupported(statement.place, fmt::format("scattering medium ({})", statement.kind), "empty space");
        return {};
    }
    const float scale = statement.real("scale", 1, 0);
    if (!is_black(source_.color(statement, "sigma_s", 1, Role::unbounded) * scale)) {
        source_.unsupported(statement.place, "scattering medium", "its absorption alone");
    }
    const float emission_scale = statement.real("Lescale", 1);
    if (!is_black(source_.color(statement, "Le", 0, Role::light) * emission_scale)) {
        source_.unsupported(statement.place, "emitting medium", "its absorption alone");
    }
    const Rgb absorption = source_.color(statement, "sigma_a", 1, Role::unbounded) * scale;
    statement.ignore({"g"});
    statement.finish();
    return {.absorption = absorption};
}

int32_t Materials::medium(const std::string& name, const Place& user) {
    if (name.empty()) return none;
    return media_.get(name, user, [&](Statement& statement) {
        std::vector<Medium>& media = source_.context.scene.media;
        media.push_back(read_medium(statement));
        return int32_t(media.size()) - 1;
    });
}

}  // namespace restir::pbrt
