#include "cli/commands.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <cstring>

#include "cli/flags.h"
#include "core/error.h"
#include "core/image/image_file.h"
#include "core/image/metrics.h"
#include "core/render/describe.h"
#include "core/render/job_setup.h"
#include "integrators/registry.h"

namespace restir::cli {
namespace {

namespace fs = std::filesystem;

/// For people: strings without quotes, and numbers to six figures.
std::string plain(const Json& value) {
    if (value.is_string()) return value.get<std::string>();
    if (value.is_number_float()) return fmt::format("{:g}", value.get<double>());
    if (!value.is_array()) return json_text(value);
    std::vector<std::string> items;
    for (const Json& item : value) items.push_back(plain(item));
    return fmt::format("[{}]", fmt::join(items, ", "));
}

void print_settings(const Json& integrator) {
    fmt::print("{}: {}\n", plain(integrator.at("name")), plain(integrator.at("summary")));
    fmt::print("Paper: {}\nIntegrand: {}\n\nSettings:\n", plain(integrator.at("paper")),
               plain(integrator.at("integrand")));
    for (const Json& setting : integrator.at("settings")) {
        std::string range = plain(setting.at("type"));
        if (setting.contains("choices"))
            range = fmt::to_string(fmt::join(setting["choices"].get<std::vector<std::string>>(), " | "));
        if (setting.contains("min"))
            range += fmt::format(", {} to {}", plain(setting["min"]), plain(setting.at("max")));
        fmt::print("  {} = {}  ({})\n      {}\n", plain(setting.at("name")), plain(setting.at("default")), range,
                   plain(setting.at("help")));
    }
    if (!integrator.at("presets").empty()) fmt::print("\nPresets:\n");
    for (const auto& [name, values] : integrator.at("presets").items()) {
        fmt::print("  {}: {}\n", name, values.empty() ? "the defaults" : json_text(values));
    }
}

}  // namespace

void info(const std::string& input, const Flags& flags, bool json) {
    const Scene scene = load_job_scene(job_of(input, flags));
    const Json facts = describe_scene(scene);
    if (json) return fmt::print("{}\n", json_text(facts, 2));
    for (const char* key : {"triangles", "meshes", "instances", "materials", "textures", "images", "media", "lights",
                            "animated", "bounds", "camera", "defaults"}) {
        const Json& fact = facts.at(key);
        std::vector<std::string> parts;
        if (!fact.is_object()) parts.push_back(plain(fact));
        for (const auto& [name, value] : (fact.is_object() ? fact : Json::object()).get<Json::object_t>()) {
            if (value != 0) parts.push_back(fmt::format("{} {}", name, plain(value)));
        }
        fmt::print("{:<11}{}\n", key, parts.empty() ? "none" : fmt::to_string(fmt::join(parts, ", ")));
    }
    fmt::print("{:<11}{}\n", "files", scene.files.size());
    for (const std::string& remark : scene_remarks(scene)) fmt::print("{}\n", remark);
}

void diff(const std::string& image, const std::string& reference, const Flags& flags, bool json) {
    Job job;
    apply_flags(job, flags);
    const Image scored = read_radiance(image), truth = read_radiance(reference);
    Metrics metrics;
    try {
        metrics = Scorer(truth, job.display).score(scored);
    } catch (const InputError& error) {
        throw InputError("{} against {}: {}", image, reference, error.what());
    }
    if (json) return fmt::print("{}\n", json_text(metrics, 2));
    for (const auto& [name, value] : metrics) fmt::print("{:<13}{:.6g}\n", name, value);
}

void integrators(const std::string& name, bool json) {
    if (!name.empty()) {
        const Json integrator = describe_integrator(name);
        return json ? fmt::print("{}\n", json_text(integrator, 2)) : print_settings(integrator);
    }
    Json all = Json::array();
    for (const std::string& known : integrator_names()) all.push_back(describe_integrator(known));
    if (json) return fmt::print("{}\n", json_text(all, 2));
    for (const Json& one : all) fmt::print("{:<12}{}\n", plain(one.at("name")), plain(one.at("summary")));
    fmt::print("\n`restir integrators NAME` lists an integrator's settings and their defaults.\n");
}

void hand_over(const std::string& command, const std::string& input, const Flags& flags) {
    // In a build folder the package lies in python/, beside bin/. Once installed, it belongs to the Python beside us.
    const fs::path folder = fs::canonical("/proc/self/exe").parent_path();
    std::string python = fs::exists(RESTIR_PYTHON) ? RESTIR_PYTHON : "python3";
    if (const fs::path built = folder.parent_path() / "python"; fs::exists(built / "restir")) {
        std::string search = built.string();
        if (const char* earlier = std::getenv("PYTHONPATH")) search += fmt::format(":{}", earlier);
        setenv("PYTHONPATH", search.c_str(), 1);
    } else if (fs::exists(folder / "python3")) {
        python = (folder / "python3").string();
    }

    std::vector<std::string> words{python, "-P", "-m", "restir", command};
    for (const auto& [key, texts] : flags) {
        const bool is_switch = key == "quiet" || key == "fresh";
        for (const std::string& text : texts) words.push_back(fmt::format("--{}{}", key, is_switch ? "" : "=" + text));
    }
    words.insert(words.end(), {"--", input});
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    execvp(arguments[0], arguments.data());
    throw std::runtime_error(fmt::format("cannot start {}: {}", words[0], std::strerror(errno)));
}

}  // namespace restir::cli
