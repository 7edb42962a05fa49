#include "core/error.h"

#include <OpenImageIO/strutil.h>

#include <algorithm>

namespace restir {

std::string cause_of(const std::exception& error) {
    return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
}

std::string unknown_name(std::string_view what, std::string_view name, const std::vector<std::string>& valid) {
    // Escaped, so that a line break in a name cannot split the message.
    const auto shown = [](std::string_view text) { return OIIO::Strutil::escape_chars(text.substr(0, 200)); };
    if (valid.empty()) return fmt::format("unknown {} '{}'; there are none to choose from", what, shown(name));
    const std::string wanted = OIIO::Strutil::lower(shown(name));
    const auto nearest = std::ranges::min_element(valid, {}, [&](const std::string& candidate) {
        return OIIO::Strutil::edit_distance(wanted, OIIO::Strutil::lower(shown(candidate)));
    });
    return fmt::format("unknown {} '{}'; did you mean '{}'?", what, shown(name), shown(*nearest));
}

}  // namespace restir
