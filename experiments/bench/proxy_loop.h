#pragma once

#include "integrators/direct/light_proxy.h"

namespace restir {

/// Resamples `candidates` from the pool `repeats` times, and returns the sum of the winners' weights.
/// The two are one source, built with and without vectorisation.
double resample_vectorized(const ProxyPool& pool, const SurfaceProxy& surface, int candidates, int repeats);
double resample_scalar(const ProxyPool& pool, const SurfaceProxy& surface, int candidates, int repeats);

}  // namespace restir
