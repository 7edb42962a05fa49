#include "integrators/restir_pt/shift_registry.h"

#include "shift_files.h"

#define RESTIR_DECLARE(stem) RESTIR_ADD_SHIFTS(stem);
RESTIR_SHIFT_FILES(RESTIR_DECLARE)

namespace restir {

std::unique_ptr<Integrator> ShiftRegistry::make(Settings& settings) {
    ShiftRegistry shifts;
#define RESTIR_CALL(stem) add_shifts_of_##stem(shifts);
    RESTIR_SHIFT_FILES(RESTIR_CALL)

    std::vector<std::string> names;
    names.reserve(shifts.entries_.size());
    for (const Entry& entry : shifts.entries_) names.push_back(entry.name);
    const size_t chosen = settings.choice(
        "shift", size_t(std::ranges::find(names, "hybrid") - names.begin()), names,
        "How a path moves to another pixel. `hybrid` replays its random numbers up to the first two vertices that are "
        "rough and far enough apart, and reconnects there. `reconnection` always does at the primary hit, and renders "
        "the paths that cannot without reuse. `replay` never does.");
    Maker make_chosen;
    for (size_t i = 0; i < names.size(); ++i) {
        Maker maker = shifts.entries_[i].prepare(settings);
        if (i == chosen) make_chosen = std::move(maker);
        settings.needs(names[i] + '.', i == chosen, "'shift' = '" + names[i] + "'");
    }
    return make_chosen();
}

}  // namespace restir
