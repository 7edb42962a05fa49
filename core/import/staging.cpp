// A camera and a sky for models that come without them.
#include <cstring>
#include <numbers>

#include "core/import/context.h"

namespace restir {
namespace {

/// Visits points whose hull holds the scene at time 0: its vertices or, if there are very many, its box's corners.
template <class Visit>
void visit_outline(const Scene& scene, Visit visit) {
    const auto visit_corners = [&](const Eigen::AlignedBox3d& box, const Transform& to_world) {
        for (int i = 0; i < 8; ++i) visit(to_world * box.corner(Eigen::AlignedBox3d::CornerType(i)));
    };
    constexpr size_t many = 4'000'000;
    if (scene.triangle_count() > many) return visit_corners(scene.bounds(0), Transform::Identity());
    for (const Instance& instance : scene.instances) {
        const Transform to_world = scene.node_to_world(instance.node, 0) * instance.transform;
        if (instance.shape != ShapeType::mesh) {
            const Box box = unit_bounds(instance.shape);
            visit_corners({to_vector(box.low), to_vector(box.high)}, to_world);
            continue;
        }
        const Mesh& mesh = *scene.meshes[instance.mesh];
        for (const auto& triangle : mesh.triangles) {
            for (const uint32_t vertex : triangle) visit(to_world * to_vector(mesh.positions[vertex]));
        }
    }
}

/// A grey latitude-longitude map. It is brightest above, ahead and to the left: an even sky would hide every shape.
Bitmap neutral_sky() {
    constexpr int height = 32;
    constexpr int width = 2 * height;
    const Vec3 key = normalize({-0.4F, 0.8F, 0.45F});
    std::vector<float> texels;
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            const float theta = pi * (float(y) + 0.5F) / height;
            const float phi = 2 * pi * (float(x) + 0.5F) / width;
            const Vec3 direction{std::sin(theta) * std::sin(phi), std::cos(theta), -std::sin(theta) * std::cos(phi)};
            texels.push_back(0.35F + 0.25F * direction.y + 2.5F * std::pow(max(dot(direction, key), 0.0F), 4.0F));
        }
    }
    Bitmap bitmap{width, height, 1, TexelType::float32, std::vector<uint8_t>(texels.size() * sizeof(float))};
    std::memcpy(bitmap.bytes.data(), texels.data(), bitmap.bytes.size());
    return bitmap;
}

}  // namespace

void ImportContext::frame_camera() {
    read_pending();
    note("no camera: framed automatically");
    scene.camera = {};
    Eigen::AlignedBox3d box;
    visit_outline(scene, [&](const Vector& point) { box.extend(point); });
    if (box.isEmpty() || !(box.diagonal().norm() > 0)) return;

    // From the front (+z), and the further right and above the deeper the scene is; from above if it lies flat.
    const Vector size = box.sizes();
    const double depth = size.z() / size.maxCoeff();
    const bool flat = size.y() < 0.05 * std::min(size.x(), size.z());
    const Vector back = (flat ? Vector(0, 1, 0.6) : Vector(0.55 * depth * depth, 0.4 * depth, 1)).normalized();
    const Vector right = Vector::UnitY().cross(back).normalized();
    const Vector up = back.cross(right);
    constexpr double fov = 35;
    constexpr double filled = 0.92;
    const double slope = filled * std::tan(fov / 2 * std::numbers::pi / 180);
    double distance = 0;
    visit_outline(scene, [&](const Vector& point) {
        const Vector offset = point - box.center();
        const double reach = std::max(std::abs(offset.dot(right)), std::abs(offset.dot(up)));
        distance = std::max(distance, offset.dot(back) + reach / slope);
    });
    scene.camera.fov = fov;
    scene.camera.fov_axis = FovAxis::smaller;
    scene.camera.target = Vector(box.center());
    scene.camera.position = Vector(box.center() + back * distance);
    scene.camera.focus_distance = distance;
}

void ImportContext::light_if_dark() {
    const auto emits = [](const Instance& instance) {
        return !is_black(instance.emission.radiance.value) && !instance.emission.camera_only;
    };
    if (!options.default_sky || !scene.lights.empty()) return;
    if (std::ranges::any_of(scene.instances, emits)) return note("lit only by its emissive materials: no sky added");
    note("no light: added a neutral sky");
    const int32_t texture = scene.add_texture({.wrap_t = Wrap::clamp, .image = add_image({}, neutral_sky)});
    scene.lights.push_back({.name = "sky", .type = Light::Type::environment, .texture = texture});
}

}  // namespace restir
