#include "integrators/registry.h"

#include "core/error.h"
#include "integrators/direct/restir_di.h"
#include "integrators/path/path.h"
#include "integrators/restir_gi/restir_gi.h"
#include "integrators/restir_pt/restir_pt.h"
#include "integrators/time_of_flight/time_of_flight.h"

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
    {"ris", make_ris, "Direct light from one shadow ray, resampled from many candidates.",
     "Talbot, Cline and Egbert 2005, Importance Resampling for Global Illumination"},
    {"regir", make_regir,
     "`ris` with candidates from a world grid, whose cells hold lights resampled for their volume.",
     "Boksansky, Jukarainen and Wyman 2021, Rendering Many Lights with Grid-Based Reservoirs"},
    {"restir_di", make_restir_di, "Direct light, with samples reused between pixels and between frames.",
     "Bitterli et al. 2020, Spatiotemporal Reservoir Resampling for Real-Time Ray Tracing with Dynamic Direct "
     "Lighting"},
    {"restir_gi", make_restir_gi, "Indirect light, reused by reconnecting to a path's second vertex, over `restir_di`.",
     "Ouyang et al. 2021, ReSTIR GI: Path Resampling for Real-Time Path Tracing"},
    {"restir_pt", make_restir_pt, "Whole paths, reused between pixels and between frames.",
     "Lin et al. 2022, Generalized Resampled Importance Sampling; Lin, Kettunen and Wyman 2026, ReSTIR PT Enhanced"},
    {"tof_path", make_tof_path, "Path tracing of a time gate, or of a histogram over path length for each pixel.",
     "Pediredla, Veeraraghavan and Gkioulekas 2019, Ellipsoidal Path Connections for Time-Gated Rendering"},
    {"tof_restir", make_tof_restir, "A time gate or a histogram, with paths reused by a shift that keeps their length.",
     "Kim, Jarosz and Pediredla 2026, ToF ReSTIR: Time-of-Flight Rendering with Spatio-temporal Reservoir Resampling"},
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
