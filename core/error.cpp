#include "core/error.h"

#include <OpenImageIO/strutil.h>

#include <algorithm>

namespace restir {

std::string unknown_name(std::string_view what, std::string_view name, const std::vector<std::string>& valid) {
    // Escaped, so that a line break in the name cannot split the message.
    const std::string shown = OIIO::Strutil::escape_chars(name.substr(0, 200));
    if (valid.empty()) return fmt::format("unknown {} '{}'; there are none to choose from", what, shown);
    const auto nearest = std::ranges::min_element(
        valid, {}, [&](const std::string& candidate) { return OIIO::Strutil::edit_distance(shown, candidate); });
    return fmt::format("unknown {} '{}'; did you mean '{}'?", what, shown, *nearest);
}

}  // namespace restir
