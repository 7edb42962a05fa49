// The one kernel that traces the rays of every walk.
#include "core/device/cuda/warp.cuh"

namespace restir {
namespace {

constexpr int trace_block = 128, trace_blocks = 7;  // to a multiprocessor, at 72 registers a thread
/// A warp takes new rays once no more than this many of its lanes are busy.
constexpr int busy_lanes = 24;

/// Hands the rays of a wave to the lanes of one warp: first the walks' own, and then their shadow rays.
struct RayDealer {
    static constexpr uint32_t no_item = 0xffffffffU, hand = 32;

    uint32_t total;
    uint32_t next = 0, end = 0;

    __device__ bool has_more() const { return next < total; }

    __device__ uint32_t deal(bool wants, uint32_t* dealt) {
        const uint32_t lane = threadIdx.x % 32;
        if (next == end) {
            next = __shfl_sync(whole_warp, lane == 0 ? atomicAdd(dealt, hand) : 0, 0);
            end = next + hand;
        }
        const uint32_t wanting = __ballot_sync(whole_warp, wants);
        const uint32_t item = next + rank(wanting, int(lane));
        next = std::min(next + uint32_t(__popc(wanting)), end);
        return wants && item < std::min(end, total) ? item : no_item;
    }
};

template <bool Placed>
__global__ void __launch_bounds__(trace_block, trace_blocks)
    trace_rays(const __grid_constant__ SceneView scene, const __grid_constant__ Wave wave, uint32_t shadow_count) {
    const uint32_t length = wave.after->length;
    if (blockIdx.x == 0 && threadIdx.x == 0 && shadow_count == 0)
        *wave.threads_needed = std::min(wave.capacity, length + wave.after->left);
    RayDealer dealer{(wave.shadows != nullptr ? 2 * length : length) + shadow_count};
    TraversalStack<Placed> stack;
    Traversal<Placed> traversal;
    uint32_t item = RayDealer::no_item;
    for (;;) {
        if (traversal.done() && item != RayDealer::no_item) {
            if (item < length) {
                wave.points[item] = {traversal.hit.point};
                wave.distances[item] = traversal.hit.t;
            } else {
                wave.lit[item - length] = !traversal.hit.point.exists() && traversal.hit.t > 0;
            }
            item = RayDealer::no_item;
        }
        if (dealer.has_more()) {
            const uint32_t dealt = dealer.deal(traversal.done(), &wave.after->traced);
            if (dealt != RayDealer::no_item) {
                item = dealt;
                const bool is_shadow = item >= length;
                const StoredRay ray = is_shadow ? wave.shadows[item - length] : wave.rays[item];
                traversal = Traversal<Placed>(ray, is_shadow ? solid_surfaces : all_surfaces, is_shadow);
            }
        } else if (lanes_with(!traversal.done()) == 0) {
            return;
        }
        for (const int least = dealer.has_more() ? busy_lanes : 0; lanes_with(!traversal.done()) > least;)
            step_together(scene, traversal, stack);
    }
}

}  // namespace

void trace_wave(const SceneView& scene, const Wave& wave, uint32_t bound, uint32_t shadow_count, int multiprocessors) {
    const uint32_t threads = std::min(2 * bound + shadow_count, uint32_t(trace_block * trace_blocks * multiprocessors));
    if (scene.bvh.placed.nodes != nullptr)
        return launch_kernel<trace_rays<true>>(threads, trace_block, scene, wave, shadow_count);
    launch_kernel<trace_rays<false>>(threads, trace_block, scene, wave, shadow_count);
}

}  // namespace restir
