// Ellipsoidal connections (Pediredla, Veeraraghavan and Gkioulekas 2019): between a vertex v and the source s, place a
// vertex q on a triangle so that the path has a length that the gate wants. Only a q that reflects is placed.
#pragma once

#include "integrators/time_of_flight/flight.h"
#include "integrators/time_of_flight/gate.h"
#include "integrators/time_of_flight/spheroid.h"

namespace restir::tof {

/// A binary tree over the still, solid triangles, one in each leaf.
struct TriangleTree {
    struct Node {
        Box box;
        float area;
        uint32_t first_child;  ///< the other follows it; 0 in a leaf
        uint32_t first_leaf;
    };
    struct Leaf {
        int32_t instance;
        uint32_t primitive;
    };

    const Node* nodes;  ///< null if there is no triangle
    const Leaf* leaves;
    const int32_t* first_ranks;  ///< for each instance, where its triangles start in `ranks`; or `none`
    const uint32_t* ranks;       ///< each triangle's place in `leaves`
};

/// The v of a connection.
struct Focus {
    Vec3 position, side;
    float length;  ///< optical, from the camera
    float index;
};

struct Placed {
    SurfacePoint point;
    float length = 0;  ///< of the whole path
    float area_pdf = 0;
};

class EllipsoidSampler {
public:
    RESTIR_HD EllipsoidSampler(const SceneView& scene, const TriangleTree& tree, const Gates& gates, const Focus& focus,
                               const Source& source)
        : scene_(scene),
          tree_(tree),
          gates_(gates),
          spheroid_{focus.position, source.surface.position, 0},
          v_side_(focus.side),
          s_side_(source.kind == Source::Kind::lambert_spot ? source.surface.normal : splat(0)),
          index_(focus.index),
          rest_(focus.length + source.length),
          apart_(length(spheroid_.s - spheroid_.v)) {}

    /// A dead end in the tree is a failed sample. `spare` takes over once the choices have used up the bits of `u.x`.
    RESTIR_HD Placed sample(float u_length, Vec2 u, RandomStream spare) {
        const float whole = gates_.sample_length(least(), u_length);
        float pdf = aim(whole);
        if (!(pdf > 0)) return {};
        float probability = 1;
        const TriangleTree::Node* node = tree_.nodes;
        while (node->first_child != 0) {
            node = tree_.nodes + node->first_child;
            const float first = weight(node[0]);
            const float second = weight(node[1]);
            if (!(first + second > 0)) return {};
            const float share = first / (first + second);
            if (probability < 0x1p-10F) u.x = spare.next();
            const bool takes_first = u.x < share || second == 0;
            const float chance = takes_first ? share : second / (first + second);
            u.x = rescale(u.x, takes_first ? 0 : share, chance);
            probability *= chance;
            node += takes_first ? 0 : 1;
        }
        const TriangleTree::Leaf leaf = tree_.leaves[node->first_leaf];
        const TriangleEdges triangle = edges_of(leaf);
        const Arcs arcs(spheroid_, triangle);
        if (!(arcs.angle() > 0)) return {};
        const Vec3 q = arcs.sample(u.y);
        const Vec2 uv = plane_coordinates(q - triangle.corner, triangle.first, triangle.second);
        pdf *= probability * arcs.area_density(q);
        if (!(pdf > 0 && pdf < far_away)) return {};
        return {{leaf.instance, leaf.primitive, {saturate(uv.x), clamp(uv.y, 0.0F, 1 - saturate(uv.x))}}, whole, pdf};
    }

    /// The area density with which `sample` gives this vertex, whose path has the length `whole`.
    RESTIR_HD float area_pdf(const SurfacePoint& point, Vec3 position, float whole) {
        float pdf = aim(whole);
        if (!(pdf > 0) || tree_.first_ranks[point.instance] == none) return 0;
        const uint32_t rank = tree_.ranks[uint32_t(tree_.first_ranks[point.instance]) + point.primitive];
        for (const TriangleTree::Node* node = tree_.nodes; node->first_child != 0;) {
            node = tree_.nodes + node->first_child;
            const float first = weight(node[0]);
            const float second = weight(node[1]);
            const bool takes_first = rank < node[1].first_leaf;
            if (!((takes_first ? first : second) > 0)) return 0;
            pdf *= (takes_first ? first : second) / (first + second);
            node += takes_first ? 0 : 1;
        }
        pdf *= Arcs(spheroid_, edges_of({point.instance, point.primitive})).area_density(position);
        return pdf < far_away ? pdf : 0;
    }

private:
    RESTIR_HD float least() const { return rest_ + index_ * apart_; }

    /// Sets the spheroid's r, and returns its density.
    RESTIR_HD float aim(float whole) {
        spheroid_.r = (whole - rest_) / index_;
        return spheroid_.r > apart_ && tree_.nodes != nullptr ? gates_.length_pdf(least(), whole) * index_ : 0;
    }

    RESTIR_HD TriangleEdges edges_of(TriangleTree::Leaf leaf) const {
        const InstanceView& instance = scene_.instances[leaf.instance];
        return triangle_edges(scene_, instance, instance.triangles[leaf.primitive]);
    }

    /// A guess at what the node's part of the spheroid adds: its area per unit of r, over both squared distances.
    /// Where it is zero, direct connections count in full.
    RESTIR_HD float weight(const TriangleTree::Node& node) const {
        const float r = spheroid_.r;
        const Vec3 half = node.box.size() * 0.5F;
        const Vec3 from_v = node.box.center() - spheroid_.v;
        const Vec3 from_s = node.box.center() - spheroid_.s;
        const float margin = 0x1p-14F * r;
        if (dot(from_v, v_side_) + dot(half, abs(v_side_)) < margin) return 0;
        if (!is_black(s_side_) && dot(from_s, s_side_) + dot(half, abs(s_side_)) < margin) return 0;
        Interval lengths{length(max(abs(from_v) - half, splat(0))) + length(max(abs(from_s) - half, splat(0))),
                         length(abs(from_v) + half) + length(abs(from_s) + half)};
        if (r < lengths.low || r > lengths.high) return 0;
        if (node.first_child == 0) {
            const TriangleEdges triangle = edges_of(tree_.leaves[node.first_leaf]);
            const Vec3 normal = normalize(cross(triangle.first, triangle.second));
            const Vec3 v = spheroid_.v - triangle.corner;
            const Vec3 s = spheroid_.s - triangle.corner;
            if (!(dot(v, normal) * copysignf(1.0F, dot(s, normal)) > margin && fabsf(dot(s, normal)) > margin))
                return 0;
            const auto via = [&](Vec3 q) { return length(v - q) + length(s - q); };
            const float farthest = max(via({}), max(via(triangle.first), via(triangle.second)));
            if (r < ShortestWay(v, s, {}, normal).length || r > farthest) return 0;
        }
        const float blur = length_squared(half);
        const float scale = r * r;
        return node.area / max(lengths.high - max(lengths.low, apart_), margin) *
               (scale / (length_squared(from_v) + blur)) * (scale / (length_squared(from_s) + blur));
    }

    const SceneView& scene_;
    const TriangleTree& tree_;
    const Gates& gates_;
    Spheroid spheroid_;
    Vec3 v_side_, s_side_;
    float index_, rest_, apart_;
};

/// Places the vertex that follows the path's `bounce`th, from the numbers that `BounceNumbers` keeps for lights.
RESTIR_HD_CALL Placed place_vertex(const SceneView& scene, const TriangleTree& tree, const Gates& gates,
                                   const Focus& focus, const Source& source, const BounceNumbers& numbers,
                                   SampleKey key, int bounce) {
    constexpr uint32_t purpose = 0x7e11;
    return EllipsoidSampler(scene, tree, gates, focus, source)
        .sample(numbers.light_choice().x, numbers.light_point(), RandomStream(key, hash(purpose, uint32_t(bounce))));
}

RESTIR_HD_CALL float placing_pdf(const SceneView& scene, const TriangleTree& tree, const Gates& gates,
                                 const Focus& focus, const Source& source, const SurfacePoint& point, Vec3 position,
                                 float whole) {
    return EllipsoidSampler(scene, tree, gates, focus, source).area_pdf(point, position, whole);
}

}  // namespace restir::tof
