// A setting is declared once, where it is read. JSON, --set, Python and the manual all derive from that call.
#pragma once

#include <string>
#include <vector>

#include "core/json.h"

namespace restir {

template <class T>
struct Animated;

class Settings {
public:
    /// `given` has dotted keys, as a job's settings do. `owner` heads error messages.
    Settings(std::string owner, Json given, bool realtime);

    struct Preset {
        std::string name;
        Json values;  ///< in place of the declared defaults
    };
    /// Declares `preset`, and must come first. Its default is `realtime` for such a use, if there is one, else the
    /// first.
    void presets(const std::vector<Preset>& presets, const std::string& help);

    bool flag(const std::string& name, bool fallback, const std::string& help);
    int integer(const std::string& name, int fallback, int least, int most, const std::string& help);
    float number(const std::string& name, double fallback, double least, double most, const std::string& help);
    /// A number, or {"keys": [[seconds, value], …]}.
    Animated<double> animated(const std::string& name, double fallback, double least, double most,
                              const std::string& help);
    /// As `number`, for a value whose digits all matter.
    double precise(const std::string& name, double fallback, double least, double most, const std::string& help);

    /// `names` follows the order of the enumeration.
    template <class Enum>
    Enum choice(const std::string& name, Enum fallback, const std::vector<std::string>& names,
                const std::string& help) {
        return Enum(choose(name, size_t(fallback), names, help));
    }

    /// Throws InputError, for a combination of values that makes no sense.
    [[noreturn]] void refuse(const std::string& name, const std::string& cause) const;
    /// Unless `condition` holds, refuses any setting that starts with `prefix` and was given another value than its
    /// default, since it would do nothing. Call it after declaring them.
    void needs(const std::string& prefix, bool condition, const std::string& what) const;
    /// Throws InputError if a given key was never declared.
    void reject_unknown() const;

    const Json& resolved() const { return resolved_; }
    const Json& declarations() const { return declarations_; }
    const Json& declared_presets() const { return presets_; }

private:
    const Json& declare(Json declaration);
    size_t choose(const std::string& name, size_t fallback, const std::vector<std::string>& names,
                  const std::string& help);

    std::string owner_;
    bool realtime_;
    Json given_, preset_ = Json::object(), presets_ = Json::object();
    Json resolved_ = Json::object(), declarations_ = Json::array();
};

}  // namespace restir
