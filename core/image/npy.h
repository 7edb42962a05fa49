// NumPy's .npy format, for arrays of height × width, height × width × channels or height × width × bins × 3.
#pragma once

#include <string>
#include <string_view>

#include "core/image/image.h"

namespace restir {

/// float32, height × width × channels, or a histogram's four axes. The format has no place for the bins' lengths.
std::string encode_npy(const Image& image);

/// Takes little-endian float32 or float64, in either order of axes. `name` heads errors.
Image decode_npy(std::string_view bytes, const std::string& name);

}  // namespace restir
