// Materials and textures as plain data. Importers fill them in and kernels read them.
#pragma once

#include "core/math/vec.h"

namespace restir {

/// An index that refers to nothing.
constexpr int32_t none = -1;

/// A constant, times a texture if one is named. A scalar parameter reads the first channel.
struct Param {
    Rgb value{};
    int32_t texture = none;
};

RESTIR_HD Param constant(float value) { return {splat(value), none}; }

enum class TextureType : uint8_t {
    image,
    checkerboard,  ///< `a` where floor(s) + floor(t) is even, else `b`
    vertex_color,  ///< white and opaque on a mesh that has none
    product,       ///< a · b
    mix,           ///< a · (1 − amount) + b · amount, channel by channel
};

enum class Wrap : uint8_t { repeat, clamp, mirror, black };

/// What is read from an image or a vertex colour. All but `rgb` give the same number in three channels.
enum class Channel : uint8_t { rgb, red, green, blue, alpha, mean, luminance };

/// How stored colour channels become linear values. Alpha is always linear.
enum class Encoding : uint8_t { linear, srgb, gamma };

/// (s, t) = u_axis · u + v_axis · v + offset. In an image, (0, 0) is the top left corner and (1, 1) the bottom right.
struct UvMap {
    Vec2 u_axis{1, 0}, v_axis{0, 1}, offset{};

    RESTIR_HD Vec2 operator()(Vec2 uv) const { return u_axis * uv.x + v_axis * uv.y + offset; }
};

struct Texture {
    TextureType type = TextureType::image;
    Channel channel = Channel::rgb;
    Encoding encoding = Encoding::linear;
    Wrap wrap_s = Wrap::repeat, wrap_t = Wrap::repeat;
    bool nearest = false;  ///< otherwise bilinear, after decoding
    uint8_t uv_set = 0;    ///< 0 or 1
    float gamma = 2.2F;
    int32_t image = none;
    UvMap map;
    /// Operands of the other types. They may only name textures that come earlier in the scene's list.
    Param a, b, amount;
};

enum class MaterialType : uint8_t {
    diffuse,           ///< reflects `color` and transmits `transmittance`, both diffusely
    conductor,         ///< `specular_color` · Fresnel(`eta`, `k`); with `schlick`, Fresnel goes from `color` to white
    dielectric,        ///< `ior`; reflection is scaled by `specular_color` and transmission by `color`
    thin_dielectric,   ///< as `dielectric`, but a smooth sheet with both of its faces
    coated_diffuse,    ///< diffuse `color` under a coat of `ior`, `roughness`, `thickness` and `specular_color`
    coated_conductor,  ///< `conductor` (`eta` and `k` against air) under a coat of `ior`, `coat_roughness`, `thickness`
    principled,        ///< Burley 2012 and 2015, with the parameters and meanings of Mitsuba's `principled`
    metallic_roughness,  ///< glTF 2.0, with its specular, transmission, IOR and clearcoat extensions
    mix,                 ///< `first` · (1 − amount) + `second` · amount
    sided,               ///< `first` seen from the front and `second` from behind
    interface,           ///< no surface at all, only the boundary of a medium
};

enum class Distribution : uint8_t { ggx, beckmann };

/// How a roughness parameter r gives the microfacet width α.
enum class RoughnessScale : uint8_t { alpha, squared, square_root };

/// What the back of an opaque surface does.
enum class BackFace : uint8_t {
    same,    ///< reflects as the front does
    black,   ///< absorbs
    culled,  ///< as `same`, but the camera looks through it
};

/// A change of the shading normal.
struct Relief {
    enum class Type : uint8_t {
        flat,
        bump,        ///< `map` is a height, in scene units
        normal_map,  ///< 2 · `map` − 1 is the normal in the tangent frame, with x and y then scaled by `scale`
    };
    Type type = Type::flat;
    /// The frame's y follows the mesh's tangent sign, else the direction in which v falls (glTF). Otherwise it is n ×
    /// x. Such a normal is also bent back where it would face away from the viewer.
    bool gltf_frame = false;
    bool flips_hidden = false;  ///< a normal that faces away from the viewer leans the opposite way instead (Mitsuba)
    bool shadowed = false;      ///< the bumps shade each other under grazing light (Mitsuba)
    Vec2 scale{1, 1};
    Param map;
};

struct Material {
    MaterialType type = MaterialType::diffuse;
    BackFace back = BackFace::same;
    Distribution distribution = Distribution::ggx;
    RoughnessScale roughness_scale = RoughnessScale::alpha;
    bool separable_masking = false;  ///< G = G1 · G1 (Mitsuba); otherwise height-correlated (pbrt, glTF)
    bool anisotropic = false;        ///< use `roughness_v` across the tangent
    bool schlick = false;
    bool k_is_reflectance = false;  ///< with `eta` = 1, `k` holds a metal's head-on reflectance instead (pbrt)
    bool saturating =
        true;          ///< `coated_diffuse`: reflection inside the coat deepens the colour (Mitsuba's `nonlinear`)
    bool thin = true;  ///< `metallic_roughness`: transmission does not refract

    Param color = constant(0.5F);
    Param roughness, roughness_v;  ///< the surface is smooth where α < 0.001
    Param specular_color = constant(1);
    Param transmittance;
    Param eta = constant(0), k = constant(1);  ///< these defaults give a perfect mirror
    /// Index of the inside over that of the outside. In a nested medium the outside is whatever surrounds it.
    float ior = 1.5F;
    float thickness = 0;  ///< optical depth of a coat at normal incidence

    // `principled` and `metallic_roughness`; both use `color` and `roughness` (α = r²) too.
    Param metallic, transmission, coat;
    Param coat_roughness;                                          ///< `principled`: 1 − clearcoat_gloss
    Param specular = constant(1);                                  ///< `metallic_roughness` only, with `specular_color`
    Param specular_tint, anisotropy, sheen, sheen_tint, flatness;  ///< `principled` only
    Relief coat_relief;                                            ///< `metallic_roughness` only

    /// Children of `mix` and `sided`, which come earlier in the scene's list. A child with no relief takes this one's.
    int32_t first = none, second = none;
    Param amount;

    Relief relief;
    /// The share of light that meets the surface. Only that of an instance's own material counts, not its children's.
    Param opacity = constant(1);
    float opacity_cutoff = -1;  ///< if not negative, opacity becomes 1 from this value up and 0 below it

    // Set by the renderer.
    int32_t coat_table = none;
    bool needs_tangent = false;  ///< it, or a child, is anisotropic
};

}  // namespace restir
