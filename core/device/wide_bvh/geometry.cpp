#include "core/device/wide_bvh/geometry.h"

#include <algorithm>

#include "core/device/launch.h"
#include "core/device/wide_bvh/builder.h"
#include "core/device/wide_bvh/refit.h"

namespace restir {
namespace {

using Object = GeometryInput::Object;

/// The triangles and analytic shapes of some objects, numbered consecutively.
WideInput primitives_of(const GeometryInput& input, std::span<const Object> objects) {
    auto owners = std::make_shared<std::vector<uint32_t>>();
    std::vector<size_t> firsts;
    for (uint32_t i = 0; i < objects.size(); ++i) {
        firsts.push_back(owners->size());
        owners->insert(owners->end(), objects[i].mesh == none ? 1 : input.meshes[objects[i].mesh].triangles.size(), i);
    }
    const auto primitive = [&input, objects, owners, firsts](size_t i) -> WidePrimitive {
        const Object& object = objects[(*owners)[i]];
        if (object.mesh == none)
            return {.instance = object.instance, .mask = object.mask, .kind = WidePrimitive::shape};
        const auto index = uint32_t(i - firsts[(*owners)[i]]);
        const GeometryInput::Mesh& mesh = input.meshes[object.mesh];
        const Triangle corners = mesh.triangles[index];
        return {mesh.positions[corners.a], object.instance, mesh.positions[corners.b], index,
                mesh.positions[corners.c], object.mask,     WidePrimitive::triangle};
    };
    const auto bounds = [objects, owners](size_t i) {
        return transformed(objects[(*owners)[i]].to_world, objects[(*owners)[i]].own_bounds);
    };
    return {owners->size(), primitive, bounds, WideNode::leaf_size};
}

class WideGeometry final : public Geometry {
public:
    WideGeometry(Device& device, const GeometryInput& input) : device_(device) {
        const EmbreeOwned<RTCDevice> embree = make_embree_device();
        WideArrays flat;
        build_wide_bvh(embree.get(), primitives_of(input, input.flat), flat);
        std::map<int32_t, uint32_t> roots{{none, 0}};
        for (const Object& object : input.placed) {
            if (roots.contains(object.mesh)) continue;
            roots[object.mesh] = build_wide_bvh(embree.get(), primitives_of(input, {&object, 1}), flat).front();
        }
        nodes_ = Buffer<WideNode>(device, flat.nodes);
        primitives_ = Buffer<WidePrimitive>(device, flat.primitives);
        if (input.placed.empty()) return;

        const auto object = [&](size_t i) -> WidePrimitive {
            const Object& placed = input.placed[i];
            return {placed.own_bounds.low,
                    placed.instance,
                    placed.own_bounds.high,
                    roots.at(placed.mesh),
                    {},
                    placed.mask,
                    placed.mesh == none ? WidePrimitive::shape : WidePrimitive::placed_mesh};
        };
        const auto bounds = [&](size_t i) { return transformed(input.placed[i].to_world, input.placed[i].own_bounds); };
        level_starts_ = build_wide_bvh(embree.get(), {input.placed.size(), object, bounds, 1}, top_);
        objects_ = Buffer<WidePrimitive>(device, top_.primitives);
    }

    std::unique_ptr<TopLevel> make_top_level() override { return std::make_unique<Top>(*this); }

private:
    class Top final : public TopLevel {
    public:
        explicit Top(const WideGeometry& shared)
            : shared_(shared), nodes_(shared.device_, shared.top_.nodes), boxes_(shared.device_, nodes_.size()) {}

        BvhHandles refit(const SceneView& scene, std::span<const std::pair<uint32_t, Affine>> moved) override {
            const std::vector<uint32_t>& starts = shared_.level_starts_;
            for (size_t level = moved.empty() ? 0 : starts.size() - 1; level-- > 0;) {
                launch(shared_.device_, "scene", {starts[level + 1] - starts[level]},
                       WideRefitPass{scene, nodes_.data(), shared_.objects_.data(), boxes_.data(), starts[level]});
            }
            return {{shared_.nodes_.data(), shared_.primitives_.data()}, {nodes_.data(), shared_.objects_.data()}};
        }

    private:
        const WideGeometry& shared_;
        Buffer<WideNode> nodes_;
        Buffer<Box> boxes_;
    };

    Device& device_;
    Buffer<WideNode> nodes_;
    Buffer<WidePrimitive> primitives_, objects_;
    WideArrays top_;
    std::vector<uint32_t> level_starts_;
};

}  // namespace

std::unique_ptr<Geometry> build_wide_geometry(Device& device, const GeometryInput& input) {
    return std::make_unique<WideGeometry>(device, input);
}

}  // namespace restir
