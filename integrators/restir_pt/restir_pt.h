#pragma once

#include <memory>

#include "core/render/integrator.h"
#include "core/render/settings.h"

namespace restir {

std::unique_ptr<Integrator> make_restir_pt(Settings& settings);

/// The values of the two presets that `restir_gi` builds on.
Json offline_path_reuse();
Json realtime_path_reuse();

}  // namespace restir
