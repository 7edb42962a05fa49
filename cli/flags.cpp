#include "cli/flags.h"

#include "core/error.h"

namespace restir::cli {
namespace {

Json json_or_word(const std::string& text) {
    const Json value = Json::parse(text, nullptr, false);
    return value.is_discarded() ? Json(text) : value;
}

Json assignments(const std::vector<std::string>& texts, const char* flag, bool parse) {
    Json object = Json::object();
    for (const std::string& text : texts) {
        const size_t equals = text.find('=');
        if (equals == 0 || equals == std::string::npos) throw InputError("{} {}: expected NAME=VALUE", flag, text);
        const std::string value = text.substr(equals + 1);
        object[text.substr(0, equals)] = parse ? json_or_word(value) : Json(value);
    }
    return object;
}

/// JSON has no ".5", "+1" or "007", which people do type.
Json number_or_word(const std::string& text) {
    const Json value = json_or_word(text);
    char* end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    return value.is_string() && !text.empty() && *end == 0 && std::isfinite(number) ? Json(number) : value;
}

Json size_of(const std::string& text) {
    const size_t cross = text.find_first_of("xX");
    if (cross == std::string::npos) throw InputError("--size {}: expected WxH, such as 1280x720", text);
    return {number_or_word(text.substr(0, cross)), number_or_word(text.substr(cross + 1))};
}

}  // namespace

void apply_flags(Job& job, const Flags& flags) {
    Json keys = Json::object();
    for (const auto& [key, texts] : flags) {
        if (key == "output" || key == "aov") {
            keys[key] = texts;
        } else if (key == "settings") {
            keys[key] = assignments(texts, "--set", true);
        } else if (key == "defines") {
            keys[key] = assignments(texts, "-D", false);
        } else if (key == "size") {
            keys[key] = size_of(texts.back());
        } else if (key == "stats") {
            keys[key] = texts.back();
        } else if (key == "exposure" || key == "tonemap" || key == "bloom") {
            keys["display"][key] = number_or_word(texts.back());
        } else {
            keys[key] = number_or_word(texts.back());
        }
    }
    job.apply(keys, {.file = "command line"});
}

Job job_of(const std::string& input, const Flags& flags) {
    Job job = read_job(input);
    apply_flags(job, flags);
    return job;
}

}  // namespace restir::cli
