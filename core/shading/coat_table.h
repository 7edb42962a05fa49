#pragma once

#include <span>
#include <vector>

#include "core/shading/material.h"

namespace restir {

/// Integrates the rows (see CoatRow) of every coated material, and sets each one's `coat_table`.
std::vector<float> build_coat_tables(std::span<Material> materials);

}  // namespace restir
