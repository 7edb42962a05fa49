#pragma once

#include <memory>

#include "core/render/integrator.h"
#include "core/render/settings.h"

namespace restir {

std::unique_ptr<Integrator> make_restir_gi(Settings& settings);

}  // namespace restir
