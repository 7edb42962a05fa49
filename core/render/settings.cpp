#include "core/render/settings.h"

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/import/native/values.h"

namespace restir {
namespace {

std::string shown(const Json& value) {
    return value.is_primitive() ? value.dump(-1, ' ', false, Json::error_handler_t::replace)
                                : std::string("an ") + value.type_name();
}

}  // namespace

Settings::Settings(std::string owner, Json given, bool realtime)
    : owner_(std::move(owner)), realtime_(realtime), given_(std::move(given)) {}

void Settings::refuse(const std::string& name, const std::string& cause) const {
    throw InputError("{}: setting '{}': {}", owner_, name, cause);
}

void Settings::needs(const std::string& prefix, bool condition, const std::string& what) const {
    if (condition) return;
    for (const Json& declaration : declarations_) {
        const std::string name = declaration["name"];
        if (name.starts_with(prefix) && resolved_[name] != preset_.value(name, declaration["default"]))
            refuse(name, "it does nothing without " + what);
    }
}

const Json& Settings::declare(Json declaration) {
    const std::string name = declaration["name"];
    resolved_[name] = given_.contains(name) ? given_[name] : preset_.value(name, declaration["default"]);
    declarations_.push_back(std::move(declaration));
    return resolved_[name];
}

void Settings::presets(const std::vector<Preset>& presets, const std::string& help) {
    std::vector<std::string> names;
    size_t fallback = 0;
    for (const Preset& preset : presets) {
        if (realtime_ && preset.name == "realtime") fallback = names.size();
        names.push_back(preset.name);
        presets_[preset.name] = preset.values;
    }
    preset_ = presets[choose("preset", fallback, names, help)].values;
}

bool Settings::flag(const std::string& name, bool fallback, const std::string& help) {
    const Json& value = declare({{"name", name}, {"type", "boolean"}, {"default", fallback}, {"help", help}});
    if (!value.is_boolean()) refuse(name, fmt::format("expected true or false, not {}", shown(value)));
    return value;
}

int Settings::integer(const std::string& name, int fallback, int least, int most, const std::string& help) {
    const Json& value = declare(
        {{"name", name}, {"type", "integer"}, {"default", fallback}, {"min", least}, {"max", most}, {"help", help}});
    const double given = value.is_number() ? value.get<double>() : NAN;
    if (!(given >= least && given <= most && given == std::floor(given))) {
        refuse(name, fmt::format("expected a whole number from {} to {}, not {}", least, most, shown(value)));
    }
    return resolved_[name] = int(given);
}

float Settings::number(const std::string& name, double fallback, double least, double most, const std::string& help) {
    return float(precise(name, fallback, least, most, help));
}

double Settings::precise(const std::string& name, double fallback, double least, double most, const std::string& help) {
    const Json& value = declare(
        {{"name", name}, {"type", "number"}, {"default", fallback}, {"min", least}, {"max", most}, {"help", help}});
    const double given = value.is_number() ? value.get<double>() : NAN;
    if (!(given >= least && given <= most)) {
        refuse(name, fmt::format("expected a number from {} to {}, not {}", least, most, shown(value)));
    }
    resolved_[name] = given;
    return given;
}

Animated<double> Settings::animated(const std::string& name, double fallback, double least, double most,
                                    const std::string& help) {
    const Json& value = declare({{"name", name},
                                 {"type", "number or keys"},
                                 {"default", fallback},
                                 {"min", least},
                                 {"max", most},
                                 {"help", help}});
    return native::animated_number({value, {.file = fmt::format("{}: setting '{}'", owner_, name)}}, least, most);
}

size_t Settings::choose(const std::string& name, size_t fallback, const std::vector<std::string>& names,
                        const std::string& help) {
    const Json& value =
        declare({{"name", name}, {"type", "choice"}, {"default", names[fallback]}, {"choices", names}, {"help", help}});
    if (!value.is_string())
        refuse(name, fmt::format("expected one of {}, not {}", fmt::join(names, ", "), shown(value)));
    const auto found = std::ranges::find(names, value.get<std::string>());
    if (found == names.end()) refuse(name, unknown_name("value", value.get<std::string>(), names));
    return found - names.begin();
}

void Settings::reject_unknown() const {
    std::vector<std::string> names;
    for (const Json& declaration : declarations_) names.push_back(declaration["name"]);
    for (const auto& [key, value] : given_.items()) {
        if (!resolved_.contains(key)) throw InputError("{}: {}", owner_, unknown_name("setting", key, names));
    }
}

}  // namespace restir
