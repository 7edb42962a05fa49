#include "integrators/time_of_flight/triangle_tree.h"

#include "core/scene/assets.h"

namespace restir::tof {
namespace {

struct Item {
    Box box;
    float area;
    TriangleTree::Leaf leaf;
};

/// Meshes that would take the tree past this many triangles are left to direct connections.
constexpr size_t max_triangles = size_t(1) << 22;

std::vector<Item> gather(Device& device, const FrameState& frame, std::vector<int32_t>& first_ranks) {
    const Scene& scene = *frame.host_scene;
    std::vector<InstanceView> views(scene.instances.size());
    if (!views.empty()) device.copy(views.data(), frame.scene.instances, views.size() * sizeof(InstanceView));
    first_ranks.assign(views.size(), none);
    std::vector<Item> items;
    for (size_t id = 0; id < views.size(); ++id) {
        const Instance& instance = scene.instances[id];
        if (instance.shape != ShapeType::mesh || views[id].see_through || scene.node_moves(instance.node)) continue;
        const Mesh& mesh = *scene.meshes[instance.mesh];
        if (items.size() + mesh.triangles.size() > max_triangles) continue;
        first_ranks[id] = int32_t(items.size());
        const Transform to_world =
            Eigen::Translation3d(-frame.assets->origin) * scene.node_to_world(instance.node, 0) * instance.transform;
        for (uint32_t primitive = 0; primitive < mesh.triangles.size(); ++primitive) {
            Item& item = items.emplace_back(Box{}, 0.0F, TriangleTree::Leaf{int32_t(id), primitive});
            Vec3 corners[3];
            for (int i = 0; i < 3; ++i) {
                corners[i] = to_vec3(to_world * to_vector(mesh.positions[mesh.triangles[primitive][i]]));
                item.box.add(corners[i]);
            }
            item.area = 0.5F * length(cross(corners[1] - corners[0], corners[2] - corners[0]));
        }
    }
    return items;
}

/// Reorders two or more items into two groups, at the middle of their centres' longest axis. Returns the first's size.
size_t split(std::span<Item> items) {
    Box centers;
    for (const Item& item : items) centers.add(item.box.center());
    const Vec3 size = centers.size();
    const int axis = size.x == max_component(size) ? 0 : size.y == max_component(size) ? 1 : 2;
    const float middle = centers.center()[axis];
    const size_t count = items.size() - std::ranges::partition(items, [&](const Item& item) {
                                            return item.box.center()[axis] < middle;
                                        }).size();
    return count == 0 || count == items.size() ? items.size() / 2 : count;
}

std::vector<TriangleTree::Node> build(std::vector<Item>& items) {
    if (items.empty()) return {};
    std::vector<TriangleTree::Node> nodes(1);
    std::vector<uint32_t> counts{uint32_t(items.size())};
    for (size_t i = 0; i < nodes.size(); ++i) {
        if (counts[i] == 1) continue;
        const uint32_t first = nodes[i].first_leaf, count = counts[i];
        const auto left = uint32_t(split(std::span(items).subspan(first, count)));
        nodes[i].first_child = uint32_t(nodes.size());
        nodes.insert(nodes.end(), {{.first_leaf = first}, {.first_leaf = first + left}});
        counts.insert(counts.end(), {left, count - left});
    }
    for (size_t i = nodes.size(); i-- > 0;) {
        TriangleTree::Node& node = nodes[i];
        const auto add = [&](const auto& part) {
            node.box.add(part.box);
            node.area += part.area;
        };
        if (node.first_child == 0) {
            add(items[node.first_leaf]);
        } else {
            add(nodes[node.first_child]);
            add(nodes[node.first_child + 1]);
        }
    }
    return nodes;
}

}  // namespace

TriangleTree TriangleTreeBuffers::view(Device& device, const FrameState& frame) {
    if (revision_ != frame.assets->revision) {
        std::vector<int32_t> first_ranks;
        std::vector<Item> items = gather(device, frame, first_ranks);
        nodes_ = Buffer<TriangleTree::Node>(device, build(items));
        std::vector<TriangleTree::Leaf> leaves;
        std::vector<uint32_t> ranks(items.size());
        for (const Item& item : items) {
            ranks[first_ranks[item.leaf.instance] + item.leaf.primitive] = uint32_t(leaves.size());
            leaves.push_back(item.leaf);
        }
        leaves_ = Buffer<TriangleTree::Leaf>(device, leaves);
        first_ranks_ = Buffer<int32_t>(device, first_ranks);
        ranks_ = Buffer<uint32_t>(device, ranks);
        revision_ = frame.assets->revision;
    }
    return {nodes_.data(), leaves_.data(), first_ranks_.data(), ranks_.data()};
}

}  // namespace restir::tof
