// The walks that a GPU has under way. In each round one kernel takes them all a step forward, and another traces their
// rays. So traversal has few registers and many warps, and shading has its lanes full.
#pragma once

#include <cuda_runtime.h>

#include "core/scene/view.h"

namespace restir {

struct alignas(16) WavePoint : SurfacePoint {};

struct Wave {
    /// Tags of the walks that have a stored state. One that has only begun has its item's index.
    static constexpr uint32_t goes_on = 0xffffffffU, awaits_shadow = 0xfffffffeU;

    /// The walks after one round, without gaps.
    struct Walks {
        uint4* states;  ///< word k of walk i is at k · capacity + i
        uint32_t* tags;
    };
    struct Counts {
        uint32_t length;       ///< of the walks
        uint32_t begun, left;  ///< items
        uint32_t traced;       ///< rays that have been handed out
    };

    uint32_t capacity;
    Walks from, to;
    StoredRay *rays, *shadows;  ///< those of `to`; `shadows` may be null
    // What the rays of `from` found.
    WavePoint* points;
    float* distances;
    bool* lit;
    Counts *before, *after, *spare;
    /// In the host's memory: how many threads the next round needs. No later one needs more.
    uint32_t* threads_needed;
};

/// What a pass asks of a wave.
struct WaveShape {
    uint32_t items;  ///< at most
    uint32_t state_words;
    bool has_shadows;
};

/// Traces the rays of `wave.to`, which has at most `bound` walks.
/// With a `shadow_count`, it has no walks, and that many shadow rays.
void trace_wave(const SceneView& scene, const Wave& wave, uint32_t bound, uint32_t shadow_count, int multiprocessors);

}  // namespace restir
