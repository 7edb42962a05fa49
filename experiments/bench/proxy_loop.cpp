#include "experiments/bench/proxy_loop.h"

namespace restir {

double RESTIR_LOOP_NAME(const ProxyPool& pool, const SurfaceProxy& surface, int candidates, int repeats) {
    double sum = 0;
    RandomStream random({1, 1}, 1);
    for (int i = 0; i < repeats; ++i) sum += pool.resample(surface, candidates, random.next(), random).weight;
    return sum;
}

}  // namespace restir
