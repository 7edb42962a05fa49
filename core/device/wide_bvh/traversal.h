// Traversal of the wide BVH, one step at a time.
#pragma once

#include "core/device/wide_bvh/node.h"
#include "core/scene/shapes.h"

namespace restir {

/// 32768 plus one byte of `word`. Placing the byte in a mantissa is cheaper on a GPU than converting it.
RESTIR_HD float offset_byte(uint32_t word, int byte) {
#ifdef __CUDA_ARCH__
    return __uint_as_float(__byte_perm(word, 0x47000000U, 0x7404U + (uint32_t(byte) << 4)));
#else
    return bits_float(0x47000000U | (word >> (8 * byte) & 0xffU) << 8);
#endif
}

/// a · b − c · d with both products rounded, so that swapping them gives exactly the opposite.
RESTIR_HD float edge_function(float a, float b, float c, float d) {
#ifdef __CUDA_ARCH__
    return __fmul_rn(a, b) - __fmul_rn(c, d);
#else
    const volatile float first = a * b;
    const volatile float second = c * d;
    return first - second;
#endif
}

/// Whether max(near) ≤ min(far), given that the last `near` is not negative. Floats then order as integers do, and
/// recent GPUs compare three integers at once.
RESTIR_HD bool overlap(const float (&near)[4], const float (&far)[4]) {
    const auto bits = [](float x) { return int(float_bits(x)); };
    return max(max(max(bits(near[0]), bits(near[1])), bits(near[2])), bits(near[3])) <=
           min(min(min(bits(far[0]), bits(far[1])), bits(far[2])), bits(far[3]));
}

/// A ray with what traversal derives from it.
struct PreparedRay {
    Vec3 origin, direction, inverse;
    Vec3 across, up;  ///< a shear that sends the ray along an axis (Woop, Benthin and Wald 2013)
    float t_min;
    uint32_t octant;

    RESTIR_HD explicit PreparedRay(const Ray& ray) : origin(ray.origin), direction(ray.direction), t_min(ray.t_min) {
        const Vec3 d = direction;
        const auto invert = [](float x) { return 1 / copysignf(max(fabsf(x), 1e-18F), x); };
        inverse = {invert(d.x), invert(d.y), invert(d.z)};
        octant = (inverse.x > 0 ? 1 : 0) | (inverse.y > 0 ? 2 : 0) | (inverse.z > 0 ? 4 : 0);
        const bool x_leads = fabsf(d.x) >= max(fabsf(d.y), fabsf(d.z));
        const bool y_leads = !x_leads && fabsf(d.y) >= fabsf(d.z);
        across = x_leads   ? Vec3{-d.y * inverse.x, 1, 0}
                 : y_leads ? Vec3{0, -d.z * inverse.y, 1}
                           : Vec3{1, 0, -d.x * inverse.z};
        up = x_leads   ? Vec3{-d.z * inverse.x, 0, 1}
             : y_leads ? Vec3{1, -d.x * inverse.y, 0}
                       : Vec3{0, 1, -d.y * inverse.z};
    }

    /// The same bits for a vertex, whichever triangle it belongs to. That makes the test watertight.
    RESTIR_HD Vec2 shear(Vec3 p) const {
        return {fmaf(p.x, across.x, fmaf(p.y, across.y, p.z * across.z)), fmaf(p.x, up.x, fmaf(p.y, up.y, p.z * up.z))};
    }
};

/// Children of one node that are still to be visited.
struct alignas(8) NodeGroup {
    uint32_t first_child;
    uint32_t bits;  ///< from bit 24 up the pending ones, nearest highest; in the low byte the slots that are nodes

    RESTIR_HD bool empty() const { return bits < 1U << 24; }
};

/// A ray's progress through one hierarchy.
struct Cursor {
    NodeGroup group;
    int depth;
    uint32_t first_primitive, contents, pending;

    RESTIR_HD static Cursor at(uint32_t root) { return {{root, 1U << 31}}; }

    RESTIR_HD bool wants_primitive() const { return pending != 0; }
    RESTIR_HD bool wants_node() const { return pending == 0 && (!group.empty() || depth > 0); }

    RESTIR_HD void visit_node(const BvhHandles::Tree& tree, const PreparedRay& ray, float t_max, NodeGroup* stack) {
        if (group.empty()) group = stack[--depth];
        const int bit = highest_bit(group.bits);
        group.bits &= ~(1U << bit);
        const uint32_t index = group.first_child + rank(group.bits, int(uint32_t(bit - 24) ^ ray.octant));
        if (!group.empty()) stack[depth++] = group;
        const WideNode node = static_cast<const WideNode*>(tree.nodes)[index];

        float step[3];
        float near_base[3];
        float far_base[3];
        uint32_t near_planes[3][2];
        uint32_t far_planes[3][2];
        for (int axis = 0; axis < 3; ++axis) {
            const float t_origin = (node.origin[axis] - ray.origin[axis]) * ray.inverse[axis];
            step[axis] = bits_float((node.exponents >> (8 * axis) & 0xffU) << 23) * ray.inverse[axis];
            near_base[axis] = fmaf(-32768.0F, step[axis], t_origin);
            far_base[axis] = fmaf(fabsf(t_origin), 0x1p-20F, near_base[axis]);
            const WideNode::Planes& planes = node.planes[axis];
            for (int half = 0; half < 2; ++half) {
                near_planes[axis][half] = ray.inverse[axis] > 0 ? planes.low[half] : planes.high[half];
                far_planes[axis][half] = ray.inverse[axis] > 0 ? planes.high[half] : planes.low[half];
            }
        }
        uint32_t met = 0;
        for (int slot = 0; slot < WideNode::width; ++slot) {
            const auto near = [&](int axis) {
                return fmaf(offset_byte(near_planes[axis][slot / 4], slot % 4), step[axis], near_base[axis]);
            };
            const auto far = [&](int axis) {
                return fmaf(offset_byte(far_planes[axis][slot / 4], slot % 4), step[axis], far_base[axis]);
            };
            if (overlap({near(0), near(1), near(2), ray.t_min}, {far(0), far(1), far(2), t_max}))
                met |= 1U << (24 + slot) | 7U << (3 * slot);
        }
        met &= node.contents;

        // Move bit i to i ^ octant.
        uint32_t order = met >> 24;
        order = (order & 0x55U) << (ray.octant & 1) | (order & 0xaaU) >> (ray.octant & 1);
        order = (order & 0x33U) << (ray.octant & 2) | (order & 0xccU) >> (ray.octant & 2);
        order = (order & 0x0fU) << (ray.octant & 4) | (order & 0xf0U) >> (ray.octant & 4);
        group = {node.first_child, order << 24 | node.contents >> 24};
        first_primitive = node.first_primitive;
        contents = node.contents;
        pending = met & 0xffffffU;
    }

    RESTIR_HD WidePrimitive next_primitive(const BvhHandles::Tree& tree) {
        const int bit = highest_bit(pending);
        pending &= ~(1U << bit);
        return static_cast<const WidePrimitive*>(tree.primitives)[first_primitive + rank(contents, bit)];
    }
};

/// The part of a traversal that is indexed, or seldom used. A GPU keeps it in memory, and the rest in registers.
template <bool Placed>
struct TraversalStack {
    NodeGroup groups[(Placed ? 2 : 1) * WideNode::max_depth];
    // While a placed mesh is being searched.
    Cursor among_objects;
    Ray in_world;
};

/// One query: of the flat tree and, if `Placed`, then of the placed objects' tree and of each mesh that it leads to.
template <bool Placed>
class Traversal {
public:
    using Stack = TraversalStack<Placed>;

    Hit hit;  ///< `t` is the end of the ray until something is found

    /// One that has ended.
    RESTIR_HD Traversal() : ray_(Ray{}) {}
    RESTIR_HD Traversal(const Ray& ray, RayMask mask, bool any_hit)
        : hit{{}, ray.t_max}, ray_(ray), mask_(mask), any_hit_(any_hit) {
        if (!(ray.t_max > ray.t_min)) return;
        cursor_ = Cursor::at(0);
        level_ = flat;
    }

    RESTIR_HD bool wants_node() const { return cursor_.wants_node(); }
    RESTIR_HD bool wants_primitive() const { return cursor_.wants_primitive(); }
    /// Only after `change_tree`.
    RESTIR_HD bool done() const { return !wants_node() && !wants_primitive(); }

    RESTIR_HD void visit_node(const SceneView& scene, Stack& stack) {
        cursor_.visit_node(tree(scene), ray_, hit.t, stack.groups + (in_mesh() ? WideNode::max_depth : 0));
    }

    /// Tests the next triangle or analytic shape, or enters the next placed mesh.
    RESTIR_HD void visit_primitive(const SceneView& scene, Stack& stack) {
        const WidePrimitive primitive = cursor_.next_primitive(tree(scene));
        if (!in_mesh() && (primitive.mask & mask_) == 0) return;
        if (primitive.kind == WidePrimitive::triangle) {
            test_triangle(primitive);
        } else if (!Placed || primitive.kind == WidePrimitive::shape) {
            const Hit nearer = intersect_shape(scene, primitive.instance, rest_of_ray());
            if (nearer.point.exists()) hit = nearer;
        } else {
            enter(scene, primitive, stack);
        }
        if (any_hit_ && hit.point.exists()) {
            cursor_ = {};
            level_ = objects;
        }
    }

    /// Goes on to the next hierarchy, if this one is finished.
    RESTIR_HD void change_tree(const Stack& stack) {
        if (!Placed || !done() || level_ == objects) return;
        if (in_mesh()) ray_ = PreparedRay(stack.in_world);
        cursor_ = in_mesh() ? stack.among_objects : Cursor::at(0);
        level_ = objects;
    }

private:
    static constexpr int32_t flat = -2, objects = -1;

    RESTIR_HD bool in_mesh() const { return Placed && level_ >= 0; }
    RESTIR_HD Ray rest_of_ray() const { return {ray_.origin, ray_.t_min, ray_.direction, hit.t}; }
    RESTIR_HD BvhHandles::Tree tree(const SceneView& scene) const {
        return Placed && level_ == objects ? scene.bvh.placed : scene.bvh.flat;
    }

    RESTIR_HD void enter(const SceneView& scene, const WidePrimitive& object, Stack& stack) {
        const Placement& placement = scene.placement(scene.instances[object.instance]);
        const Ray own{placement.to_object.vector(ray_.origin - placement.to_world.origin), ray_.t_min,
                      placement.to_object.vector(ray_.direction), hit.t};
        if (is_black(own.direction)) return;
        stack.among_objects = cursor_;
        stack.in_world = rest_of_ray();
        ray_ = PreparedRay(own);
        cursor_ = Cursor::at(object.primitive);
        level_ = object.instance;
    }

    RESTIR_HD void test_triangle(const WidePrimitive& triangle) {
        const Vec3 a = triangle.a - ray_.origin;
        const Vec3 b = triangle.b - ray_.origin;
        const Vec3 c = triangle.c - ray_.origin;
        const Vec2 p = ray_.shear(a);
        const Vec2 q = ray_.shear(b);
        const Vec2 r = ray_.shear(c);
        const float u = edge_function(q.x, r.y, q.y, r.x);
        const float v = edge_function(r.x, p.y, r.y, p.x);
        const float w = edge_function(p.x, q.y, p.y, q.x);
        if (min(u, min(v, w)) < 0 && max(u, max(v, w)) > 0) return;
        const float scale = 1 / (u + v + w);
        const Vec3 normal = cross(triangle.b - triangle.a, triangle.c - triangle.a);
        const float t = is_finite(scale) ? dot(normal, a) / dot(normal, ray_.direction) : -1;
        if (t > ray_.t_min && t < hit.t)
            hit = {{in_mesh() ? level_ : triangle.instance, triangle.primitive, {v * scale, w * scale}}, t};
    }

    PreparedRay ray_;
    Cursor cursor_{};
    int32_t level_ = objects;  ///< or the instance whose mesh it is in
    RayMask mask_ = all_surfaces;
    bool any_hit_ = false;
};

template <bool Placed>
RESTIR_HD Hit traverse(const SceneView& scene, const Ray& ray, RayMask mask, bool any_hit) {
    TraversalStack<Placed> stack;
    Traversal<Placed> traversal(ray, mask, any_hit);
    do {
        if (traversal.wants_node()) traversal.visit_node(scene, stack);
        if (traversal.wants_primitive()) traversal.visit_primitive(scene, stack);
        traversal.change_tree(stack);
    } while (!traversal.done());
    return traversal.hit;
}

RESTIR_HD_CALL Hit traverse_placed(const SceneView& scene, Ray ray, RayMask mask, bool any_hit) {
    return traverse<true>(scene, ray, mask, any_hit);
}

RESTIR_HD Hit trace(const SceneView& scene, const Ray& ray, RayMask mask, bool any_hit) {
    return scene.bvh.placed.nodes != nullptr ? traverse_placed(scene, ray, mask, any_hit)
                                             : traverse<false>(scene, ray, mask, any_hit);
}

RESTIR_HD_CALL Hit trace_apart(const SceneView& scene, Ray ray, RayMask mask) { return trace(scene, ray, mask, false); }

/// The ray provider over a wide BVH.
struct WideRays {
    uint32_t count = 0;

    RESTIR_HD Hit closest(const SceneView& scene, const Ray& ray, RayMask mask = all_surfaces) {
        ++count;
        return trace(scene, ray, mask, false);
    }

    RESTIR_HD Hit closest_apart(const SceneView& scene, const Ray& ray, RayMask mask) {
        ++count;
        return trace_apart(scene, ray, mask);
    }

    RESTIR_HD bool occluded(const SceneView& scene, const Ray& ray) {
        ++count;
        return trace(scene, ray, solid_surfaces, true).point.exists();
    }
};

}  // namespace restir
