#pragma once

#include <memory>

#include "core/render/integrator.h"
#include "core/render/settings.h"

namespace restir {

std::unique_ptr<Integrator> make_path(Settings& settings);
/// The same walk, stopped after one bounce.
std::unique_ptr<Integrator> make_direct(Settings& settings);

}  // namespace restir
