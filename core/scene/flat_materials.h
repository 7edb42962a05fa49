// Materials and textures in the form that kernels read.
#pragma once

#include "core/device/buffer.h"
#include "core/scene/scene.h"

namespace restir {

/// One image texture, reading the host's texels. `decoded_bytes` receives its table for 8-bit codes.
TextureView host_image_view(const Scene& scene, const Texture& texture, std::vector<float>& decoded_bytes);

/// Fills the view's `materials`, `coat_tables`, `textures` and `media`. Throws InputError past a limit.
void flatten_materials(const Scene& scene, ArrayStore& store, SceneView& view);

}  // namespace restir
