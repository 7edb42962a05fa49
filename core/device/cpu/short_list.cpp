#include "core/device/cpu/short_list.h"

#include <algorithm>
#include <array>
#include <experimental/simd>

#include "core/scene/shapes.h"

namespace restir {
namespace {

namespace stdx = std::experimental;
using Floats = stdx::simd<float, stdx::simd_abi::deduce_t<float, 8>>;
using Flags = Floats::mask_type;
using Points = std::array<Floats, 3>;

constexpr size_t lanes = Floats::size();
/// From about here on, Embree's packets are as fast.
constexpr size_t most_triangles = 48, most_shapes = 16;

void set_lane(Points& points, size_t lane, Vec3 point) {
    for (int axis = 0; axis < 3; ++axis) points[axis][lane] = point[axis];
}

struct Block {
    /// For each RayMask, the lanes that it looks for.
    std::array<Flags, all_surfaces + 1> wanted{};

    void use(size_t lane, RayMask kind) { wanted[kind][lane] = wanted[all_surfaces][lane] = true; }
};

struct TriangleBlock : Block {
    Points a{}, b{}, c{}, normal{};
    std::array<SurfacePoint, lanes> names;
};

struct ShapeBlock : Block {
    Points low{}, high{};
    std::array<int32_t, lanes> instances{};
};

/// Where a ray's line meets the triangles of a block.
struct Crossings {
    Flags inside;
    Floats t;
    Floats u, v, w;  ///< barycentric coordinates, before they are divided by their sum
};

/// The watertight test of Woop, Benthin and Wald 2013: a shear sends the ray along the axis that it is nearest to.
class ShearedRay {
public:
    [[gnu::always_inline]] explicit ShearedRay(const Ray& ray) {
        const Vec3 size = abs(ray.direction);
        constexpr std::array<std::array<uint8_t, 3>, 4> orders{{{1, 2, 0}, {2, 0, 1}, {0, 1, 2}, {0, 1, 2}}};
        axes_ = orders[size_t(size.y > size.x) + 2 * size_t(size.z > max(size.x, size.y))];
        const auto origin = std::bit_cast<std::array<float, 3>>(ray.origin);
        const auto direction = std::bit_cast<std::array<float, 3>>(ray.direction);
        origin_ = {origin[axes_[0]], origin[axes_[1]], origin[axes_[2]]};
        direction_ = {direction[axes_[0]], direction[axes_[1]], direction[axes_[2]]};
        slope_ = Vec2{direction_.x, direction_.y} * (1 / direction_.z);
    }

    [[gnu::always_inline]] Crossings cross(const TriangleBlock& block) const {
        const Points a = relative(block.a);
        const Sheared p = shear(a), q = shear(relative(block.b)), r = shear(relative(block.c));
        const Edge u(q, r), v(r, p), w(p, q);
        const Flags left = u.is_left() | v.is_left() | w.is_left();
        const Flags right = u.is_right() | v.is_right() | w.is_right();
        // The edges of a far speck are all rounding, and no box has kept the ray away from it.
        const Flags astride = stdx::min(p.x * q.x, p.x * r.x) <= 0;
        const Points normal = permuted(block.normal);
        const Floats height = normal[0] * a[0] + normal[1] * a[1] + normal[2] * a[2];
        const Floats speed = normal[0] * direction_.x + normal[1] * direction_.y + normal[2] * direction_.z;
        return {(left ^ right) & astride, height / speed, u.area(), v.area(), w.area()};
    }

private:
    struct Sheared {
        Floats x, y;
    };

    /// The two rounded terms of an edge's cross product. They are compared, since a compiler may fuse a difference, and
    /// the triangles on either side of the edge would then not agree.
    struct Edge {
        Floats first, second;

        [[gnu::always_inline]] Edge(const Sheared& from, const Sheared& to)
            : first(from.x * to.y), second(from.y * to.x) {}
        [[gnu::always_inline]] Flags is_left() const { return first > second; }
        [[gnu::always_inline]] Flags is_right() const { return first < second; }
        [[gnu::always_inline]] Floats area() const { return first - second; }
    };

    [[gnu::always_inline]] Points permuted(const Points& p) const { return {p[axes_[0]], p[axes_[1]], p[axes_[2]]}; }
    [[gnu::always_inline]] Points relative(const Points& vertices) const {
        const Points p = permuted(vertices);
        return {p[0] - origin_.x, p[1] - origin_.y, p[2] - origin_.z};
    }
    [[gnu::always_inline]] Sheared shear(const Points& p) const {
        return {p[0] - p[2] * slope_.x, p[1] - p[2] * slope_.y};
    }

    std::array<uint8_t, 3> axes_;
    Vec3 origin_, direction_;
    Vec2 slope_;
};

[[gnu::always_inline]] inline Flags boxes_met(const ShapeBlock& block, const Ray& ray) {
    Floats enters = ray.t_min, leaves = ray.t_max;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; ++axis) {
        const float inverse = 1 / copysignf(max(fabsf(ray.direction[axis]), 1e-18F), ray.direction[axis]);
        const Floats low = (block.low[axis] - ray.origin[axis]) * inverse;
        const Floats high = (block.high[axis] - ray.origin[axis]) * inverse;
        enters = stdx::max(enters, stdx::min(low, high));
        leaves = stdx::min(leaves, stdx::max(low, high));
    }
    return enters <= leaves * (1 + 0x1p-20F);
}

class BlockList final : public ShortList {
public:
    /// With the placed objects where `input` has them now.
    explicit BlockList(const GeometryInput& input) {
        for (const GeometryInput::Object& object : input.flat) add(input, object, {});
        for (const GeometryInput::Object& object : input.placed) {
            if (object.to_world.is_invertible()) add(input, object, object.to_world);
        }
    }

    Hit closest(const SceneView& scene, const Ray& ray, RayMask mask) const override {
        const Hit hit = closest_triangle(ray, mask);
        return shapes_.empty() ? hit : closest_shape(scene, ray, mask, hit);
    }

    bool occluded(const SceneView& scene, const Ray& ray) const override {
        const bool blocked = meets_solid_triangle(ray);
        if (shapes_.empty()) return blocked;
        return blocked || closest_shape(scene, ray, solid_surfaces, {}).point.exists();
    }

private:
    [[gnu::always_inline]] Hit closest_triangle(const Ray& ray, RayMask mask) const {
        const ShearedRay sheared(ray);
        Floats nearest = ray.t_max, blocks = 0, v = 0, w = 0, sum = 0, number = 0;
        for (const TriangleBlock& block : triangles_) {
            const Crossings found = sheared.cross(block);
            const Flags nearer = found.inside & block.wanted[mask] & (found.t > ray.t_min) & (found.t < nearest);
            where(nearer, nearest) = found.t;
            where(nearer, blocks) = number;
            where(nearer, v) = found.v;
            where(nearer, w) = found.w;
            where(nearer, sum) = found.u + found.v + found.w;
            number += 1;
        }
        const float t = stdx::hmin(nearest);
        if (!(t < ray.t_max)) return {};
        const auto lane = size_t(stdx::find_first_set(nearest == t));
        Hit hit{triangles_[size_t(int(blocks[lane]))].names[lane], t};
        hit.point.uv = Vec2{v[lane], w[lane]} * (1 / sum[lane]);
        return hit;
    }

    [[gnu::always_inline]] bool meets_solid_triangle(const Ray& ray) const {
        const ShearedRay sheared(ray);
        Flags met(false);
        for (const TriangleBlock& block : triangles_) {
            const Crossings found = sheared.cross(block);
            met |= found.inside & block.wanted[solid_surfaces] & (found.t > ray.t_min) & (found.t < ray.t_max);
        }
        return stdx::any_of(met);
    }

    /// The nearest shape, or else `hit`, at which the ray ends.
    Hit closest_shape(const SceneView& scene, Ray ray, RayMask mask, Hit hit) const {
        if (hit.point.exists()) ray.t_max = hit.t;
        for (const ShapeBlock& block : shapes_) {
            for (Flags met = boxes_met(block, ray) & block.wanted[mask]; stdx::any_of(met);) {
                const auto lane = size_t(stdx::find_first_set(met));
                met &= Floats([](auto i) { return float(i); }) > float(lane);
                if (const Hit nearer = intersect_shape(scene, block.instances[lane], ray); nearer.point.exists()) {
                    hit = nearer;
                    ray.t_max = nearer.t;
                }
            }
        }
        return hit;
    }

    void add(const GeometryInput& input, const GeometryInput::Object& object, const Affine& mesh_to_world) {
        if (object.mesh == none) return add_shape(object);
        const GeometryInput::Mesh& mesh = input.meshes[object.mesh];
        for (uint32_t i = 0; i < mesh.triangles.size(); ++i) {
            const size_t lane = triangle_count_++ % lanes;
            TriangleBlock& block = lane == 0 ? triangles_.emplace_back() : triangles_.back();
            const Vec3 a = mesh_to_world.point(mesh.positions[mesh.triangles[i].a]);
            const Vec3 b = mesh_to_world.point(mesh.positions[mesh.triangles[i].b]);
            const Vec3 c = mesh_to_world.point(mesh.positions[mesh.triangles[i].c]);
            set_lane(block.a, lane, a);
            set_lane(block.b, lane, b);
            set_lane(block.c, lane, c);
            set_lane(block.normal, lane, cross(b - a, c - a));
            block.names[lane] = {object.instance, i};
            block.use(lane, object.mask);
        }
    }

    void add_shape(const GeometryInput::Object& object) {
        const size_t lane = shape_count_++ % lanes;
        ShapeBlock& block = lane == 0 ? shapes_.emplace_back() : shapes_.back();
        const Box box = transformed(object.to_world, object.own_bounds);
        set_lane(block.low, lane, box.low);
        set_lane(block.high, lane, box.high);
        block.instances[lane] = object.instance;
        block.use(lane, object.mask);
    }

    std::vector<TriangleBlock> triangles_;
    std::vector<ShapeBlock> shapes_;
    size_t triangle_count_ = 0, shape_count_ = 0;
};

/// Views share one list until something moves.
class ListedView final : public TopLevel {
public:
    ListedView(GeometryInput input, std::shared_ptr<const ShortList> list)
        : input_(std::move(input)), list_(std::move(list)) {}

    BvhHandles refit(const SceneView& /*scene*/, std::span<const std::pair<uint32_t, Affine>> moved) override {
        for (const auto& [index, to_world] : moved) input_.placed[index].to_world = to_world;
        if (!moved.empty()) list_ = std::make_shared<const BlockList>(input_);
        return list_->handles();
    }

private:
    GeometryInput input_;
    std::shared_ptr<const ShortList> list_;
};

class ListedGeometry final : public Geometry {
public:
    explicit ListedGeometry(GeometryInput input) : input_(std::move(input)) {}

    std::unique_ptr<TopLevel> make_top_level() override { return std::make_unique<ListedView>(input_, list_); }

private:
    GeometryInput input_;
    std::shared_ptr<const ShortList> list_ = std::make_shared<const BlockList>(input_);
};

}  // namespace

bool suits_short_list(const GeometryInput& input) {
    size_t triangles = 0, shapes = 0;
    for (const auto* objects : {&input.flat, &input.placed}) {
        for (const GeometryInput::Object& object : *objects) {
            if (object.mesh == none) ++shapes;
            if (object.mesh != none) triangles += input.meshes[object.mesh].triangles.size();
        }
    }
    return triangles <= most_triangles && shapes <= most_shapes;
}

std::unique_ptr<Geometry> build_short_list(GeometryInput input) {
    return std::make_unique<ListedGeometry>(std::move(input));
}

}  // namespace restir
