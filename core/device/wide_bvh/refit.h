#pragma once

#include "core/device/wide_bvh/node.h"
#include "core/scene/view.h"

namespace restir {

/// Refits one level of the hierarchy over the placed objects, after the level below it.
struct WideRefitPass {
    SceneView scene;
    WideNode* nodes;
    const WidePrimitive* objects;
    Box* node_boxes;
    uint32_t first_node;

    RESTIR_HD void operator()(uint32_t index) const {
        WideNode& node = nodes[first_node + index];
        Box boxes[WideNode::width];
        for (int slot = 0; slot < WideNode::width; ++slot) {
            if ((node.contents >> (24 + slot) & 1) != 0)
                boxes[slot] = node_boxes[node.first_child + rank(node.contents >> 24, slot)];
            for (int bit = slot * WideNode::leaf_size; bit < (slot + 1) * WideNode::leaf_size; ++bit) {
                if ((node.contents >> bit & 1) == 0) continue;
                const WidePrimitive& object = objects[node.first_primitive + rank(node.contents, bit)];
                boxes[slot].add(
                    transformed(scene.placement(scene.instances[object.instance]).to_world, {object.a, object.b}));
            }
        }
        node_boxes[first_node + index] = quantize(node, boxes);
    }
};

}  // namespace restir
