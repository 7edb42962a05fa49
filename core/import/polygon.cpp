#include "core/import/context.h"

namespace restir {
namespace {

/// Ear clipping takes cubic time at worst, so larger polygons are split as fans.
constexpr size_t max_clipped_corners = 1024;

}  // namespace

void add_polygon(Mesh& mesh, std::span<const uint32_t> corners) {
    const auto add_fan = [&](std::span<const uint32_t> ring) {
        for (size_t i = 2; i < ring.size(); ++i) mesh.triangles.push_back({ring[0], ring[i - 1], ring[i]});
    };
    if (corners.size() <= 3 || corners.size() > max_clipped_corners) return add_fan(corners);

    const auto area = [&](uint32_t a, uint32_t b, uint32_t c) {
        return cross(mesh.positions[b] - mesh.positions[a], mesh.positions[c] - mesh.positions[a]);
    };
    Vec3 normal{};
    for (size_t i = 2; i < corners.size(); ++i) normal += area(corners[0], corners[i - 1], corners[i]);
    const auto turns_left = [&](uint32_t a, uint32_t b, uint32_t c) { return dot(area(a, b, c), normal) >= 0; };
    bool fan_covers = true;
    for (size_t i = 2; i < corners.size(); ++i) fan_covers &= turns_left(corners[0], corners[i - 1], corners[i]);
    if (fan_covers) return add_fan(corners);

    std::vector<uint32_t> ring(corners.begin(), corners.end());
    for (size_t at = 0, misses = 0; ring.size() > 3 && misses < ring.size(); at %= ring.size()) {
        const uint32_t a = ring[(at + ring.size() - 1) % ring.size()];
        const uint32_t b = ring[at];
        const uint32_t c = ring[(at + 1) % ring.size()];
        const auto is_inside = [&](uint32_t p) {
            const Vec3 point = mesh.positions[p];
            if (point == mesh.positions[a] || point == mesh.positions[b] || point == mesh.positions[c]) return false;
            return turns_left(a, b, p) && turns_left(b, c, p) && turns_left(c, a, p);
        };
        if (turns_left(a, b, c) && std::ranges::none_of(ring, is_inside)) {
            mesh.triangles.push_back({a, b, c});
            ring.erase(ring.begin() + ptrdiff_t(at));
            misses = 0;
        } else {
            ++at;
            ++misses;
        }
    }
    add_fan(ring);
}

}  // namespace restir
