#pragma once

#include <nlohmann/json.hpp>

namespace restir {

using Json = nlohmann::json;

}  // namespace restir
