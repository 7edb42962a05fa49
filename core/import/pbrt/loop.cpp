// Loop subdivision (Loop 1987), with Warren's vertex weights and the boundary tangents of Hoppe et al. 1994.
#include <numeric>

#include "core/import/pbrt/shapes.h"

namespace restir::pbrt {
namespace {

/// A directed edge of a triangle, and the triangle's third vertex.
struct HalfEdge {
    uint32_t from, to, apex;

    auto operator<=>(const HalfEdge&) const = default;
};

/// A vertex's neighbours, anticlockwise. On a boundary, the first and the last lie on it.
struct Ring {
    std::vector<Vec3> points;
    bool closed = false;
};

class Topology {
public:
    explicit Topology(const Mesh& mesh) : mesh_(mesh), starts_(mesh.positions.size() + 1) {
        for (const auto& [a, b, c] : mesh.triangles) edges.insert(edges.end(), {{a, b, c}, {b, c, a}, {c, a, b}});
        std::ranges::sort(edges);
        for (const HalfEdge& edge : edges) ++starts_[edge.from + 1];
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    }

    std::vector<HalfEdge> edges;

    const HalfEdge* find(uint32_t from, uint32_t to) const {
        const auto fan = leaving(from);
        const auto found = std::ranges::lower_bound(fan, to, {}, &HalfEdge::to);
        return found != fan.end() && found->to == to ? &*found : nullptr;
    }

    void gather(uint32_t vertex, Ring& ring) const {
        ring.points.clear();
        const auto fan = leaving(vertex);
        if (fan.empty()) return;
        const auto open = std::ranges::find_if(fan, [&](const HalfEdge& edge) { return !find(edge.to, vertex); });
        ring.closed = open == fan.end();
        const HalfEdge* const first = ring.closed ? fan.data() : &*open;
        for (const HalfEdge* edge = first; ring.points.size() < fan.size();) {
            ring.points.push_back(mesh_.positions[edge->to]);
            const uint32_t apex = edge->apex;
            edge = find(vertex, apex);
            if (edge == nullptr) ring.points.push_back(mesh_.positions[apex]);
            if (edge == nullptr || edge == first) break;
        }
    }

private:
    std::span<const HalfEdge> leaving(uint32_t vertex) const {
        return std::span(edges).subspan(starts_[vertex], starts_[vertex + 1] - starts_[vertex]);
    }

    const Mesh& mesh_;
    std::vector<size_t> starts_;
};

/// Each vertex after one more subdivision, or after endlessly many.
std::vector<Vec3> smoothed(const Mesh& mesh, const Topology& topology, bool to_limit) {
    std::vector<Vec3> result = mesh.positions;
    Ring ring;
    for (uint32_t vertex = 0; vertex < result.size(); ++vertex) {
        topology.gather(vertex, ring);
        if (ring.points.empty()) continue;
        const auto valence = float(ring.points.size());
        const float beta = valence == 3 ? 3.0F / 16 : 3 / (8 * valence);
        float weight = to_limit ? 1 / (valence + 3 / (8 * beta)) : beta;
        if (!ring.closed) {
            ring.points = {ring.points.front(), ring.points.back()};
            weight = to_limit ? 1.0F / 5 : 1.0F / 8;
        }
        Vec3 pull{};
        for (const Vec3 point : ring.points) pull += point - result[vertex];
        result[vertex] += pull * weight;
    }
    return result;
}

Mesh subdivided(const Mesh& mesh) {
    const Topology topology(mesh);
    Mesh finer{.positions = smoothed(mesh, topology, false)};
    std::vector<uint32_t> midpoints(topology.edges.size());  // 0 until made: new vertices follow the old ones
    const auto midpoint = [&](uint32_t a, uint32_t b) {
        const HalfEdge* edge = topology.find(a, b);
        const HalfEdge* twin = topology.find(b, a);
        uint32_t& index = midpoints[(twin != nullptr && b < a ? twin : edge) - topology.edges.data()];
        if (index == 0) {
            index = uint32_t(finer.positions.size());
            const Vec3 ends = mesh.positions[a] + mesh.positions[b];
            finer.positions.push_back(
                twin == nullptr ? ends / 2 : (ends * 3 + mesh.positions[edge->apex] + mesh.positions[twin->apex]) / 8);
        }
        return index;
    };
    for (const auto& [a, b, c] : mesh.triangles) {
        const uint32_t ab = midpoint(a, b);
        const uint32_t bc = midpoint(b, c);
        const uint32_t ca = midpoint(c, a);
        finer.triangles.insert(finer.triangles.end(), {{a, ab, ca}, {ab, b, bc}, {ca, bc, c}, {ab, bc, ca}});
    }
    return finer;
}

/// As in pbrt, it points to the side from which the vertices run clockwise.
Vec3 limit_normal(Vec3 center, const Ring& ring) {
    const size_t count = ring.points.size();
    if (count < 2) return {};
    const auto spoke = [&](size_t i) { return ring.points[i] - center; };
    Vec3 along{};
    Vec3 across{};
    if (ring.closed) {
        for (size_t i = 0; i < count; ++i) {
            const float angle = 2 * pi * float(i) / float(count);
            along += spoke(i) * -std::cos(angle);
            across += spoke(i) * std::sin(angle);
        }
    } else {
        along = spoke(count - 1) - spoke(0);
        const Vec3 ends = spoke(0) + spoke(count - 1);
        if (count == 2) {
            across = ends;
        } else if (count == 3) {
            across = spoke(1);
        } else if (count == 4) {
            across = (spoke(1) + spoke(2)) * 2 - ends;
        } else {
            const float angle = pi / float(count - 1);
            across = ends * -std::sin(angle);
            for (size_t i = 1; i + 1 < count; ++i)
                across += spoke(i) * ((2 - 2 * std::cos(angle)) * std::sin(float(i) * angle));
        }
    }
    return normalize_or(cross(normalize_or(along, {}), normalize_or(across, {})), {});
}

}  // namespace

Mesh subdivide_loop(Mesh mesh, int levels) {
    for (int level = 0; level < levels; ++level) mesh = subdivided(mesh);
    const Topology topology(mesh);
    mesh.positions = smoothed(mesh, topology, true);
    Ring ring;
    for (uint32_t vertex = 0; vertex < mesh.positions.size(); ++vertex) {
        topology.gather(vertex, ring);
        mesh.normals.push_back(limit_normal(mesh.positions[vertex], ring));
    }
    return mesh;
}

}  // namespace restir::pbrt
