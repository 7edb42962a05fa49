#include "core/import/pbrt/shapes.h"

namespace restir::pbrt {
namespace {

/// How far the triangles may stray from the patches, as a share of the shape's size.
constexpr float tolerance = 1e-4F;

template <class Value>
struct Corners {
    Value p00, p10, p01, p11;

    Corners(const std::vector<Value>& values, std::span<const int32_t> at)
        : p00(values[at[0]]), p10(values[at[1]]), p01(values[at[2]]), p11(values[at[3]]) {}

    Value at(Vec2 uv) const {
        return (p00 * (1 - uv.x) + p10 * uv.x) * (1 - uv.y) + (p01 * (1 - uv.x) + p11 * uv.x) * uv.y;
    }
    Value twist() const { return (p11 - p01) - (p10 - p00); }
};

void add_patch(const Mesh& control, std::span<const int32_t> at, uint32_t steps, Mesh& mesh) {
    const Corners<Vec3> points(control.positions, at);
    const auto first = uint32_t(mesh.positions.size());
    for (uint32_t row = 0; row <= steps; ++row) {
        for (uint32_t column = 0; column <= steps; ++column) {
            const Vec2 uv{float(column) / float(steps), float(row) / float(steps)};
            const Vec3 along_u = points.p10 - points.p00 + points.twist() * uv.y;
            const Vec3 along_v = points.p01 - points.p00 + points.twist() * uv.x;
            mesh.positions.push_back(points.at(uv));
            mesh.normals.push_back(normalize_or(
                control.normals.empty() ? cross(along_u, along_v) : Corners(control.normals, at).at(uv), {}));
            mesh.uvs.push_back(control.uvs.empty() ? uv : Corners(control.uvs, at).at(uv));
            if (row == steps || column == steps) continue;
            const uint32_t low = first + row * (steps + 1) + column;
            const uint32_t high = low + steps + 1;
            mesh.triangles.push_back({low, low + 1, high + 1});
            mesh.triangles.push_back({low, high + 1, high});
        }
    }
}

}  // namespace

Patches tessellate_bilinear(const Mesh& control, std::span<const int32_t> indices, const Place& place) {
    Box box;
    for (const Vec3 position : control.positions) box.add(position);
    // On a grid of n by n cells, triangles are within |twist| / 4n² of the patch; and likewise its texture coordinates.
    std::vector<uint32_t> steps;
    size_t total = 0;
    for (size_t i = 0; i < indices.size(); i += 4) {
        const auto at = indices.subspan(i, 4);
        float twist = length(Corners(control.positions, at).twist()) / length(box.size());
        if (!control.uvs.empty()) {
            const Vec2 uv_twist = Corners(control.uvs, at).twist();
            twist = std::fmax(twist, std::hypot(uv_twist.x, uv_twist.y));
        }
        steps.push_back(uint32_t(std::fmin(std::fmax(std::ceil(std::sqrt(twist / (4 * tolerance))), 1.0F), 128.0F)));
        total += size_t(2) * steps.back() * steps.back();
    }
    if (total > max_generated_triangles) {
        place.fail(fmt::format("tessellation would pass the limit of {} triangles", max_generated_triangles));
    }
    Patches patches;
    for (size_t i = 0; i < steps.size(); ++i) {
        add_patch(control, indices.subspan(4 * i, 4), steps[i], patches.mesh);
        patches.triangle_counts.push_back(2 * steps[i] * steps[i]);
    }
    return patches;
}

}  // namespace restir::pbrt
