// Every integrator, by name.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/json.h"
#include "core/render/integrator.h"

namespace restir {

std::vector<std::string> integrator_names();

/// `settings` has dotted keys. Without a `preset` among them, `realtime` (history or a sequence) picks between the
/// `realtime` and `offline` presets. Throws InputError for an unknown name, key or value.
/// It is cheap and touches no device, so it also serves to check a job.
std::unique_ptr<Integrator> make_integrator(const std::string& name, const Json& settings, bool realtime);

/// {"name", "summary", "paper", "integrand", "presets": {name: {key: value}}, "settings": [{"name", "type", "default",
/// "help", and "min" and "max" or "choices"}]}
Json describe_integrator(const std::string& name);

}  // namespace restir
