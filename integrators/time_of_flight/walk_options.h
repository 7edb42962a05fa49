// How the walks run, and what they leave for resampling.
#pragma once

#include "integrators/path/roulette.h"
#include "integrators/time_of_flight/flight.h"

namespace restir::tof {

enum class Connection : uint8_t { direct, ellipsoidal, mis };

/// Ways to skip work, none of which changes a bit of the image.
struct Shortcuts {
    bool gate_first, load_once, early_exit;
};

struct WalkOptions {
    int32_t walks;
    int32_t max_bounces;
    Roulette roulette;
    Connection connection;
    int32_t placed_bounces;  ///< the longest path whose last vertex may be placed
    float placing_alpha;     ///< the vertex before it must be this rough
    bool direct_term;
    bool has_emitters;  ///< a ray can meet a finite light
    Shortcuts shortcuts;
};

/// The candidates of one pixel and gate: their sum, and one of them chosen by its luminance. The walks keep no more,
/// and only the chosen path is traced again to make a sample of it.
struct alignas(16) Tally {
    Rgb sum;  ///< of absolute values
    PathName chosen;
};

}  // namespace restir::tof
