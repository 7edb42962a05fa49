#include "core/import/normals.h"

namespace restir {

std::vector<Vec3> angle_weighted_normals(const Mesh& mesh, const Affine& stretch) {
    std::vector<Vec3> normals(mesh.positions.size());
    for (const auto& triangle : mesh.triangles) {
        std::array<Vec3, 3> edges{};  // each leaves the corner of its index
        for (size_t i = 0; i < 3; ++i) {
            const Vec3 edge = mesh.positions[triangle[(i + 1) % 3]] - mesh.positions[triangle[i]];
            edges[i] = normalize_or(stretch.vector(edge), {});
        }
        const Vec3 across = cross(edges[0], edges[1]);
        if (!(length_squared(across) > 1e-14F)) continue;
        const Vec3 normal = normalize(across);
        for (size_t i = 0; i < 3; ++i) {
            normals[triangle[i]] += normal * std::acos(clamp(-dot(edges[i], edges[(i + 2) % 3]), -1.0F, 1.0F));
        }
    }
    for (Vec3& normal : normals) normal = normalize_or(normal, {});
    return normals;
}

}  // namespace restir
