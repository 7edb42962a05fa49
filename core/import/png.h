#pragma once

#include "core/scene/scene.h"

namespace restir {

constexpr int max_image_side = 1 << 16;
constexpr size_t max_image_bytes = size_t(4) << 30;

/// The texels of a sound 8-bit PNG with no palette, colour key or interlacing. Throws InputError for a damaged PNG, and
/// gives nothing for any other bytes.
std::optional<Bitmap> decode_plain_png(std::string_view bytes, const std::string& name);

}  // namespace restir
