#pragma once

#include <memory>

#include "core/render/integrator.h"
#include "core/render/settings.h"

namespace restir {

/// One estimator, with different defaults: `ris` and `regir` leave out the reuse between pixels and frames.
std::unique_ptr<Integrator> make_ris(Settings& settings);
std::unique_ptr<Integrator> make_regir(Settings& settings);
std::unique_ptr<Integrator> make_restir_di(Settings& settings);

}  // namespace restir
