// The editable, animated host scene that every importer fills in. Coordinates are the file's own.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <unordered_map>

#include "core/scene/camera.h"
#include "core/shading/material.h"

namespace restir {

/// Attributes are per vertex, and all but `positions` may be empty. The front is the side that the vertex normals point
/// to, or without them the side of (p1 − p0) × (p2 − p0) in object space. Degenerate triangles are harmless, and a zero
/// normal gives way to the triangle's own. Without `uvs` a triangle's corners get (0, 0), (1, 0) and (1, 1).
struct Mesh {
    std::vector<Vec3> positions, normals;
    std::vector<Vec2> uvs, second_uvs;
    std::vector<Vec4> tangents;  ///< w is the bitangent's sign
    std::vector<Vec4> colors;    ///< linear, with alpha
    std::vector<std::array<uint32_t, 3>> triangles;
};

/// Texels as the file stores them, top row first, with unassociated alpha.
struct Bitmap {
    int width = 0, height = 0;
    int channels = 0;  ///< grey, grey and alpha, RGB or RGBA
    TexelType type = TexelType::uint8;
    std::vector<uint8_t> bytes;
};

/// The inside of something. It absorbs and does not scatter.
struct Medium {
    Rgb absorption{};  ///< per unit length
    /// A nested medium fills the closed surfaces that name it as `inside`. The renderer tracks which of them a path is
    /// in, and refracts by the ratio of their `ior`s. Where they overlap the highest priority wins, then the innermost.
    bool nested = false;
    float ior = 1;
    int priority = 0;
};

struct Emission {
    Param radiance;                          ///< black for a surface that does not emit
    Animated<Vector> scale{Vector::Ones()};  ///< multiplies `radiance`
    bool two_sided = false;
    bool camera_only = false;  ///< unlit: the camera sees it, and it lights nothing
};

/// One placement of a shape. Its index in `Scene::instances` is its id.
struct Instance {
    std::string name;
    ShapeType shape = ShapeType::mesh;
    int32_t mesh = none;
    /// The part of an analytic shape that exists: u up to `u_max`, and v from `v_min` to `v_max`.
    float u_max = 1, v_min = 0, v_max = 1;
    UvMap uv_map;  ///< takes an analytic shape's (u, v) to its texture coordinates
    int32_t node = none;
    Transform transform = Transform::Identity();  ///< to the node's space, or to the world
    bool flipped = false;                         ///< swaps front and back
    int32_t material = 0;
    Emission emission;
    /// Media behind and in front of the surface. If both are `none`, crossing it leaves the medium as it is.
    int32_t inside = none, outside = none;
};

/// A light with no surface.
struct Light {
    enum class Type : uint8_t { point, spot, distant, environment, laser };
    /// As `node`: the light rides on the camera, in a space with x right, y up and −z ahead.
    static constexpr int32_t on_camera = -2;

    std::string name;  ///< unique; a light keeps its identity between frames by its name
    Type type = Type::point;
    int32_t node = none;
    /// Intensity (point, spot), irradiance (distant), radiance (environment) or power (laser).
    Animated<Vector> strength{Vector::Ones()};
    Animated<Vector> position{Vector::Zero()};
    Animated<Vector> direction{Vector(0, 0, -1)};  ///< in which the light travels (spot, distant, laser)
    double size = 0;                            ///< radius of a point or spot light, as a sphere that rays pass through
    double range = 0;                           ///< if positive, light fades by 1 − (distance/range)⁴ and ends there
    double inner_angle = 25, outer_angle = 30;  ///< degrees from the axis; a laser has only the outer one
    Falloff falloff = Falloff::smoothstep;

    int32_t texture = none;  ///< an image texture that multiplies an environment's radiance
    SkyLayout layout = SkyLayout::latitude_longitude;
    Eigen::Matrix3d orientation = Eigen::Matrix3d::Identity();  ///< orthogonal; from an environment's own space
};

/// What a scene file asks for. A job or a flag overrides it.
struct SceneDefaults {
    /// Also stands for no limit in other renderers' files. Roulette ends paths long before.
    static constexpr int most_bounces = 1024;

    int width = 1280, height = 720;
    int max_bounces = 8;
    int spp = 64;
    Filter filter;
};

struct Scene {
    std::vector<std::shared_ptr<const Mesh>> meshes;
    std::vector<std::shared_ptr<const Bitmap>> images;
    std::vector<Texture> textures;
    std::vector<Material> materials;
    std::vector<std::string> material_names;  ///< one for each material; may be empty or repeat
    std::vector<Medium> media;
    std::vector<Node> nodes;
    std::vector<Instance> instances;
    std::vector<Light> lights;
    Camera camera;
    SceneDefaults defaults;

    std::vector<std::filesystem::path> files;  ///< every file that was read, the scene file first
    std::vector<std::string> notes;            ///< what the user should know, such as "no camera: framed automatically"
    std::vector<std::string> approximations;   ///< "file:line: feature, rendered as substitute"

    /// Whoever edits a scene that is being rendered raises these: the first after changing `lights`, the second after
    /// changing anything else but `camera`, which is read anew for each frame.
    uint64_t lights_revision = 0, content_revision = 0;

    /// The scene file, to head an error message.
    std::string name() const { return files.empty() ? "scene" : files.front().string(); }

    int32_t add_material(const Material& material, std::string name = {});
    int32_t add_texture(const Texture& texture);
    /// The index of the light with this name, or `none`. Lights may be appended freely, but only `erase_lights` removes
    /// them.
    int32_t find_light(const std::string& light_name);
    void erase_lights(size_t first, size_t count);

    /// The world transform of `node`; the identity for `none`.
    Transform node_to_world(int32_t node, double time) const;
    bool node_moves(int32_t node) const;
    /// Columns: image right, image up, backwards and the position. It is orthonormal.
    Transform camera_to_world(const Camera& view, double time) const;
    /// Holds all geometry at `time`. Empty if there is none.
    Eigen::AlignedBox3d bounds(double time) const;
    /// Counts every placement of a mesh.
    size_t triangle_count() const;

private:
    std::unordered_map<std::string, int32_t> light_indices_;
    size_t indexed_lights_ = 0;
};

Box mesh_bounds(const Mesh& mesh);

}  // namespace restir
