#include "core/device/wide_bvh/builder.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>

namespace restir {
namespace {

// Embree builds the tree in these, and `write_node` then compresses it.
struct Draft {
    uint32_t primitive_count = 0;  ///< 0 in a Branch
};

struct Leaf : Draft {
    uint32_t primitives[WideNode::leaf_size];
};

struct Branch : Draft {
    uint32_t child_count = 0;
    const Draft* children[WideNode::width];
    Box boxes[WideNode::width];
};

template <class Bounds>
Box to_box(const Bounds& b) {
    return {{b.lower_x, b.lower_y, b.lower_z}, {b.upper_x, b.upper_y, b.upper_z}};
}

RTCBounds to_bounds(const Box& box) {
    return {box.low.x, box.low.y, box.low.z, 0, box.high.x, box.high.y, box.high.z, 0};
}

Box triangle_box(const WidePrimitive& triangle) {
    return {min(triangle.a, min(triangle.b, triangle.c)), max(triangle.a, max(triangle.b, triangle.c))};
}

/// Bounds the parts of a primitive, within its present box, on the two sides of a plane.
void split_primitive(const RTCBuildPrimitive* part, unsigned dimension, float plane, RTCBounds* below, RTCBounds* above,
                     void* input) {
    const WidePrimitive primitive = static_cast<const WideInput*>(input)->primitive(part->primID);
    const Box whole = to_box(*part);
    const auto axis = int(dimension);
    std::array<Box, 2> sides{whole, whole};
    if (primitive.kind == WidePrimitive::triangle) {
        sides = {};
        const Vec3 corners[] = {primitive.a, primitive.b, primitive.c, primitive.a};
        for (int i = 0; i < 3; ++i) {
            const Vec3 from = corners[i];
            const Vec3 to = corners[i + 1];
            if (from[axis] <= plane) sides[0].add(from);
            if (from[axis] >= plane) sides[1].add(from);
            if ((from[axis] < plane) == (to[axis] < plane)) continue;
            const Vec3 crossing = mix(from, to, (plane - from[axis]) / (to[axis] - from[axis]));
            const Vec3 slack = (abs(from) + abs(to)) * 0x1p-21F;
            for (Box& side : sides) side.add(Box{crossing - slack, crossing + slack});
        }
    }
    for (Box& side : sides) side = {max(side.low, whole.low), min(side.high, whole.high)};
    *below = to_bounds(sides[0]);
    *above = to_bounds(sides[1]);
    const auto coordinate = [&](float& x, float& y, float& z) -> float& { return axis == 0 ? x : axis == 1 ? y : z; };
    coordinate(below->upper_x, below->upper_y, below->upper_z) = min(sides[0].high[axis], plane);
    coordinate(above->lower_x, above->lower_y, above->lower_z) = max(sides[1].low[axis], plane);
}

RTCBuildArguments build_arguments(RTCBVH bvh, const WideInput& input) {
    RTCBuildArguments arguments = rtcDefaultBuildArguments();
    arguments.bvh = bvh;
    arguments.maxBranchingFactor = WideNode::width;
    arguments.maxDepth = WideNode::max_depth;
    arguments.maxLeafSize = unsigned(input.leaf_size);
    arguments.intersectionCost = 0.6F;
    arguments.userPtr = const_cast<WideInput*>(&input);
    arguments.splitPrimitive = split_primitive;
    arguments.createNode = [](RTCThreadLocalAllocator allocator, unsigned /*children*/, void*) -> void* {
        return new (rtcThreadLocalAlloc(allocator, sizeof(Branch), alignof(Branch))) Branch;
    };
    arguments.setNodeChildren = [](void* node, void** children, unsigned count, void*) {
        Branch& branch = *static_cast<Branch*>(node);
        branch.child_count = count;
        for (unsigned i = 0; i < count; ++i) branch.children[i] = static_cast<const Draft*>(children[i]);
    };
    arguments.setNodeBounds = [](void* node, const RTCBounds** bounds, unsigned count, void*) {
        for (unsigned i = 0; i < count; ++i) static_cast<Branch*>(node)->boxes[i] = to_box(*bounds[i]);
    };
    arguments.createLeaf = [](RTCThreadLocalAllocator allocator, const RTCBuildPrimitive* primitives, size_t count,
                              void*) -> void* {
        auto* leaf = new (rtcThreadLocalAlloc(allocator, sizeof(Leaf), alignof(Leaf))) Leaf;
        leaf->primitive_count = uint32_t(count);
        for (size_t i = 0; i < count; ++i) leaf->primitives[i] = primitives[i].primID;
        return leaf;
    };
    return arguments;
}

/// The child in each slot, or −1. Swaps move each child to a corner that it lies towards.
std::array<int, WideNode::width> assign_slots(const Branch& branch) {
    Box all;
    for (uint32_t i = 0; i < branch.child_count; ++i) all.add(branch.boxes[i]);
    std::array<int, WideNode::width> slots;
    slots.fill(-1);
    const auto fit = [&](int child, int slot) {
        const Vec3 corner{float(slot & 1) - 0.5F, float(slot >> 1 & 1) - 0.5F, float(slot >> 2) - 0.5F};
        return child < 0 ? 0 : dot(branch.boxes[child].center() - all.center(), corner);
    };
    for (uint32_t i = 0; i < branch.child_count; ++i) slots[i] = int(i);
    for (int round = 0; round < 4; ++round) {
        for (int i = 0; i < WideNode::width; ++i) {
            for (int j = 0; j < i; ++j) {
                if (fit(slots[i], j) + fit(slots[j], i) > fit(slots[i], i) + fit(slots[j], j))
                    std::swap(slots[i], slots[j]);
            }
        }
    }
    return slots;
}

/// `node` already knows where its children and primitives go. `children` receives its inner ones.
void write_node(const WideInput& input, const Branch& branch, WideNode& node, const Branch** children,
                WidePrimitive* primitives) {
    const std::array<int, WideNode::width> slots = assign_slots(branch);
    Box boxes[WideNode::width];
    for (int slot = 0; slot < WideNode::width; ++slot) {
        if (slots[slot] < 0) continue;
        boxes[slot] = branch.boxes[slots[slot]];
        const Draft& child = *branch.children[slots[slot]];
        if (child.primitive_count == 0) {
            node.contents |= 1U << (24 + slot);
            *children++ = static_cast<const Branch*>(&child);
        }
        for (uint32_t i = 0; i < child.primitive_count; ++i) {
            node.contents |= 1U << (slot * WideNode::leaf_size + i);
            *primitives++ = input.primitive(static_cast<const Leaf&>(child).primitives[i]);
        }
    }
    quantize(node, boxes);
}

}  // namespace

std::vector<uint32_t> build_wide_bvh(RTCDevice embree, const WideInput& input, WideArrays& arrays) {
    // Spatial splits pay in ordinary scenes, and cost too much time and memory in huge ones.
    const bool splits = input.leaf_size > 1 && input.count < 2'000'000;
    std::vector<RTCBuildPrimitive> boxes(splits ? input.count * 3 / 2 + 64 : input.count);
    tbb::parallel_for(size_t(0), input.count, [&](size_t i) {
        const WidePrimitive primitive = input.primitive(i);
        const Box box = primitive.kind == WidePrimitive::triangle ? triangle_box(primitive) : input.bounds(i);
        boxes[i] = {box.low.x, box.low.y, box.low.z, 0, box.high.x, box.high.y, box.high.z, uint32_t(i)};
    });

    const EmbreeOwned<RTCBVH> bvh(rtcNewBVH(embree));
    Branch wrapper;  // a root for a tree that is empty, or a single leaf
    const Branch* root = &wrapper;
    if (input.count > 0) {
        RTCBuildArguments arguments = build_arguments(bvh.get(), input);
        arguments.buildQuality = splits ? RTC_BUILD_QUALITY_HIGH : RTC_BUILD_QUALITY_MEDIUM;
        arguments.primitives = boxes.data();
        arguments.primitiveCount = input.count;
        arguments.primitiveArrayCapacity = boxes.size();
        for (size_t i = 0; i < std::min(input.count, input.leaf_size); ++i) wrapper.boxes[0].add(to_box(boxes[i]));
        wrapper.children[wrapper.child_count++] = static_cast<const Draft*>(rtcBuildBVH(&arguments));
        check_embree(embree);
        if (wrapper.children[0]->primitive_count == 0) root = static_cast<const Branch*>(wrapper.children[0]);
    }
    boxes = {};

    std::vector<uint32_t> starts{uint32_t(arrays.nodes.size())};
    for (std::vector<const Branch*> level{root}; !level.empty();) {
        const uint32_t first = starts.back();
        const auto end = uint32_t(first + level.size());
        starts.push_back(end);
        uint32_t next_node = end;
        auto next_primitive = uint32_t(arrays.primitives.size());
        for (const Branch* branch : level) {
            arrays.nodes.push_back({.first_child = next_node, .first_primitive = next_primitive});
            for (uint32_t i = 0; i < branch->child_count; ++i) {
                next_primitive += branch->children[i]->primitive_count;
                next_node += branch->children[i]->primitive_count == 0 ? 1 : 0;
            }
        }
        arrays.primitives.resize(next_primitive);
        std::vector<const Branch*> below(next_node - end);
        tbb::parallel_for(size_t(0), level.size(), [&](size_t i) {
            WideNode& node = arrays.nodes[first + i];
            write_node(input, *level[i], node, below.data() + (node.first_child - end),
                       arrays.primitives.data() + node.first_primitive);
        });
        level = std::move(below);
    }
    return starts;
}

}  // namespace restir
