#pragma once

#include "core/import/context.h"

namespace restir::pbrt {

/// Reads an EXR and, if its header names other primaries (pbrt writes its skies in ACES), converts it to Rec. 709.
Bitmap read_exr_as_rec709(const std::filesystem::path& file);

}  // namespace restir::pbrt
