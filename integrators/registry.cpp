#include "integrators/registry.h"

#include "core/error.h"
#include "integrators/path/path.h"

namespace restir {
namespace {

struct Entry {
    const char* name;
    std::unique_ptr<Integrator> (*make)(Settings&);
    const char* summary;
    const char* paper;
};

constexpr Entry entries[] = {
    {"path", make_path, "Path tracing with a light tree, MIS, Owen-scrambled Sobol points and roulette.",
     "Kajiya 1986, The Rendering Equation"},
    {"direct", make_direct, "Direct light from one light sample and one BSDF sample, under MIS.",
     "Veach and Guibas 1995, Optimally Combining Sampling Techniques for Monte Carlo Rendering"},
};

const Entry& find(const std::string& name) {
    for (const Entry& entry : entries) {
        if (name == entry.name) return entry;
    }
    throw InputError("{}", unknown_name("integrator", name, integrator_names()));
}

}  // namespace

std::vector<std::string> integrator_names() {
    std::vector<std::string> names;
    for (const Entry& entry : entries) names.emplace_back(entry.name);
    return names;
}

std::unique_ptr<Integrator> make_integrator(const std::string& name, const Json& settings, bool realtime) {
    const Entry& entry = find(name);
    Settings reader(name, settings, realtime);
    std::unique_ptr<Integrator> integrator = entry.make(reader);
    reader.reject_unknown();
    integrator->name = name;
    integrator->settings = reader.resolved();
    return integrator;
}

Json describe_integrator(const std::string& name) {
    const Entry& entry = find(name);
    Settings reader(name, Json::object(), false);
    const Integrand integrand = entry.make(reader)->integrand();
    return {{"name", name},
            {"summary", entry.summary},
            {"paper", entry.paper},
            {"integrand", integrand_name(integrand)},
            {"presets", reader.declared_presets()},
            {"settings", reader.declarations()}};
}

}  // namespace restir
