#pragma once

#include <memory>

#include "core/render/integrator.h"
#include "core/render/settings.h"

namespace restir {

std::unique_ptr<Integrator> make_tof_path(Settings& settings);
std::unique_ptr<Integrator> make_tof_restir(Settings& settings);

}  // namespace restir
