// Mitsuba's built-in meshes, and what it does to those that it loads.
#include "core/import/mitsuba/importer.h"
#include "core/import/normals.h"

namespace restir::mitsuba {
namespace {

/// A square face about `center`, whose u runs along `right` and v along `down`.
void add_square(Mesh& mesh, Vec3 center, Vec3 right, Vec3 down, Vec3 normal) {
    const auto first = uint32_t(mesh.positions.size());
    for (const Vec2 uv : {Vec2{0, 0}, Vec2{1, 0}, Vec2{1, 1}, Vec2{0, 1}}) {
        mesh.positions.push_back(center + right * (2 * uv.x - 1) + down * (2 * uv.y - 1));
        mesh.uvs.push_back(uv);
    }
    const bool turned = dot(cross(right, down), normal) < 0;
    for (const uint32_t corner : {1U, 2U}) {
        mesh.triangles.push_back({first, first + corner + (turned ? 1 : 0), first + corner + (turned ? 0 : 1)});
    }
}

}  // namespace

Mesh unit_rectangle() {
    Mesh mesh;
    add_square(mesh, {}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1});
    return mesh;
}

Mesh unit_cube() {
    constexpr Vec3 x{1, 0, 0}, y{0, 1, 0}, z{0, 0, 1};
    Mesh mesh;
    for (const auto& [normal, right] : {std::pair{-y, z}, {y, -x}, {x, y}, {z, y}, {-x, y}, {-z, -y}}) {
        add_square(mesh, normal, right, cross(right, normal), normal);
    }
    return mesh;
}

void set_normals(Mesh& mesh, bool face_normals, const Eigen::Matrix3d& stretch) {
    if (face_normals) {
        mesh.normals = {};
        return;
    }
    // Normals are interpolated once they have unit length in the stretched space.
    const Affine forward = to_affine(Transform(stretch));
    if (mesh.normals.empty()) {
        mesh.normals = angle_weighted_normals(mesh, forward);
    } else {
        const Affine backward = to_affine(Transform(Eigen::Matrix3d(stretch.inverse())));
        for (Vec3& normal : mesh.normals) {
            if (is_finite(normal)) normal = normalize_or(backward.transposed(normal), {});
        }
    }
    for (Vec3& normal : mesh.normals) normal = forward.transposed(normal);
}

void set_barycentric_uvs(Mesh& mesh) {
    Mesh split;
    for (const auto& triangle : mesh.triangles) {
        const auto first = uint32_t(split.positions.size());
        for (const uint32_t vertex : triangle) {
            split.positions.push_back(mesh.positions[vertex]);
            if (!mesh.normals.empty()) split.normals.push_back(mesh.normals[vertex]);
        }
        split.uvs.insert(split.uvs.end(), {{0, 0}, {1, 0}, {0, 1}});
        split.triangles.push_back({first, first + 1, first + 2});
    }
    mesh = std::move(split);
}

}  // namespace restir::mitsuba
