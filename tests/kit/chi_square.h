// Pearson's test of a sampler against its density.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/math/random.h"

namespace restir::kit {

/// Tests are seeded, and there are some hundred, so each may raise a false alarm once in 10⁵ seeds.
constexpr double significance = 1e-5;

/// The probability of counts this far from those expected. Cells that expect under 10 are pooled.
double chi_square_p(const std::vector<double>& observed, const std::vector<double>& expected);

/// A sampler of the unit square may fail. Its density then integrates to less than 1, and the failures are a cell too.
double square_p(const std::function<std::optional<Vec2>(RandomStream&)>& sample,
                const std::function<double(Vec2)>& density);

/// The same for directions and a density per solid angle. Cells are bounded by the equator of `frame`.
double sphere_p(const std::function<std::optional<Vec3>(RandomStream&)>& sample,
                const std::function<double(Vec3)>& density, const Frame& frame = frame_around({0, 0, 1}));

}  // namespace restir::kit
