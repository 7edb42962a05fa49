#pragma once

#include "core/import/gltf/document.h"

namespace restir::gltf {

/// Queues a primitive's mesh for decoding, once, and returns its index in the scene: `none` if it has no triangles.
int32_t read_primitive(Document& document, const JsonValue& primitive);

}  // namespace restir::gltf
