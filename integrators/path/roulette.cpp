#include "integrators/path/roulette.h"

#include "core/render/settings.h"

namespace restir {

Roulette Roulette::declare(Settings& settings) {
    const Roulette usual;
    return {settings.integer("roulette.start", usual.start, 1, 1 << 20, "From this bounce on, a path may be ended."),
            settings.number("roulette.threshold", 0.2, 0.001, 1,
                            "… if its throughput, times 4 after a narrow lobe, is below this. It survives with their "
                            "ratio as the probability.")};
}

}  // namespace restir
