#pragma once

#include "core/import/gltf/document.h"

namespace restir::gltf {

/// Fills `scene.nodes` with the nodes of the file's default scene and their animation. It returns the description of
/// each.
std::vector<JsonValue> read_nodes(Document& document);

/// The transforms of a node's mesh within the node: the identity, or those of EXT_mesh_gpu_instancing.
std::vector<Transform> read_copies(Document& document, const JsonValue& node);

}  // namespace restir::gltf
