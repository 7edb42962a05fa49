// The properties that every shift must have, checked on the paths of a real render.
#pragma once

#include "integrators/resampling/pairwise.h"
#include "integrators/restir_pt/domain.h"

namespace restir {

enum class ShiftCheck : uint8_t {
    paths,
    wrong_in_place,  ///< shifted to its own pixel, a path has another contribution than it was traced with
    round_trips,
    wrong_round_trips,
    wrong_inverses,  ///< J · J′ is not 1
    wrong_weights,   ///< the MIS weights of a merge do not sum to 1
    jacobians,
    wrong_jacobians,
};

/// Shifts each pixel's fresh path to a pixel near it, in this frame or the previous one, and back.
template <class Shift>
struct ShiftCheckPass {
    PathDomain<Shift> domain;
    FrameSeed seed;
    Slots<PathSample> current, previous;
    uint64_t* counts;

    template <class Rays>
    RESTIR_HD void operator()(uint32_t pixel, Rays& rays) const {
        const Reservoir<PathSample>& own = current.reservoirs[pixel];
        if (own.empty()) return;
        const Place here{pixel};
        count(ShiftCheck::paths, true);
        count(ShiftCheck::wrong_in_place, !near(shift(own.sample, here, here, rays).contribution, own.contribution));

        const Place there = neighbor(pixel);
        if (!there.exists()) return;
        const Shifted<PathSample> out = shift(own.sample, here, there, rays);
        if (is_black(out.contribution)) return;
        const Shifted<PathSample> back = shift(out.sample, there, here, rays);
        count(ShiftCheck::round_trips, true);
        count(ShiftCheck::wrong_round_trips,
              !near(back.contribution, own.contribution) || !same(back.sample, own.sample));
        count(ShiftCheck::wrong_inverses, !(fabsf(out.jacobian * back.jacobian - 1) < 1e-3F));

        count(ShiftCheck::wrong_weights, !(fabsf(sum_of_weights(own, out, back, pixel % 2 == 0) - 1) < 5e-3F));
        if (own.sample.kind() <= PathKind::anchor_hit) check_jacobian(own.sample, here, there, rays);
    }

private:
    /// The connection of a shifted path.
    struct Connection {
        Vec3 direction{};
        float spread = 0;  ///< solid angle per unit of the source's measure; 0 if the shift fails
    };

    RESTIR_HD void count(ShiftCheck check, bool happened) const {
        if (happened) atomic_add(counts + int(check), 1);
    }

    template <class Rays>
    RESTIR_HD Shifted<PathSample> shift(const PathSample& sample, Place from, Place to, Rays& rays) const {
        return domain.shift(sample, from, to, Occlusion::counted, rays);
    }

    /// Merges a path with itself: once as the slot's own, once as it comes back from a neighbour, and beside another
    /// neighbour that cannot deliver it. Each copy has weight 1, so the estimate is F times the sum of the MIS weights.
    RESTIR_HD static float sum_of_weights(const ReservoirHead& own, const Shifted<PathSample>& out,
                                          const Shifted<PathSample>& back, bool defensive) {
        PairwiseMerge<int> merge({1, own.contribution, Confidence::of(2)}, {}, 3 + 5, defensive);
        merge.add_incoming({out.jacobian, out.contribution}, 3, {1, back.contribution, back.jacobian}, {}, {}, 0);
        merge.add_outgoing(3, out.value(), {});
        merge.add_outgoing(5, {}, {});
        merge.finish(0, 0);
        return target_of(merge.estimate(Shading::vector)) / own.target();
    }

    RESTIR_HD static bool near(Rgb a, Rgb b) { return max_component(abs(a - b)) <= 0.02F * max_component(abs(b)); }

    RESTIR_HD bool same(const PathSample& a, const PathSample& b) const {
        if (b.kind() == PathKind::caustic) {
            const SceneView& scene = domain.scenes[0];
            const Vec3 first = surface_at(scene, a.anchor()).position;
            if (a.suffix.others != b.suffix.others ||
                length(first - surface_at(scene, b.anchor()).position) > 1e-3F * length(first - scene.camera.position))
                return false;
        }
        const Vec2 apart = a.anchor().uv - b.anchor().uv;
        const bool same_anchor =
            a.instance == b.instance && a.primitive == b.primitive && fabsf(apart.x) + fabsf(apart.y) < 1e-3F;
        return a.key.scramble == b.key.scramble && a.key.index == b.key.index && a.kind() == b.kind() &&
               a.first == b.first && a.last == b.last && a.light == b.light && (same_anchor || !a.has_anchor());
    }

    RESTIR_HD Place neighbor(uint32_t pixel) const {
        const CameraView& camera = domain.scenes[0].camera;
        RandomStream random(seed.key(pixel), 0x9000);
        const Vec2 raster = camera.pixel_center(pixel) + sample_disk(random.pair()).point() * 3;
        if (!is_inside(raster, camera.width, camera.height)) return {};
        const auto slot = uint32_t(int(raster.y) * camera.width + int(raster.x));
        const bool earlier = previous.reservoirs != nullptr && random.next() < 0.5F;
        if ((earlier ? previous : current).reservoirs[slot].confidence.value() == 0) return {};
        return {slot | (earlier ? Place::previous_bit : 0)};
    }

    template <class Rays>
    RESTIR_HD_CALL Connection connection(PathSample sample, Vec2 nudge, Place from, Place to, Rays& rays) const {
        if (sample.has_anchor()) {
            SurfacePoint anchor = sample.anchor();
            anchor.uv = anchor.uv + nudge;
            if (max(fabsf(anchor.uv.x), fabsf(anchor.uv.y)) >= 1) return {};
            sample.set_anchor(anchor);
        } else {
            sample.exit = sample.exit + nudge;
        }
        PathShiftWalk state =
            domain.begin_shift(domain.scenes[domain.frame_of(to)], sample, from, to, Occlusion::counted);
        while (domain.step(state, rays)) {
            if (state.spread > 0) return {state.ray().direction, state.spread * state.jacobian};
        }
        return {};
    }

    /// Compares the ratio of the solid angles that a small patch fills from both pixels with the one that the shift
    /// uses.
    template <class Rays>
    RESTIR_HD void check_jacobian(const PathSample& sample, Place here, Place there, Rays& rays) const {
        constexpr float trial = 1e-3F;
        constexpr float wanted_angle = 1e-3F;
        float filled[2];
        float spreads[2];
        Vec2 steps{};
        for (int side = 0; side < 2; ++side) {
            const Place to = side == 0 ? here : there;
            const Connection center = connection(sample, {}, here, to, rays);
            const auto turn = [&](Vec2 nudge) {
                const Connection nudged = connection(sample, nudge, here, to, rays);
                return nudged.spread > 0 && center.spread > 0 ? nudged.direction - center.direction : Vec3{};
            };
            if (side == 0) {
                steps = {min(trial * wanted_angle / max(length(turn({trial, 0})), 1e-9F), 0.01F),
                         min(trial * wanted_angle / max(length(turn({0, trial})), 1e-9F), 0.01F)};
            }
            // Central differences.
            filled[side] = 0;
            const Vec3 turns[4] = {turn({steps.x, 0}), turn({-steps.x, 0}), turn({0, steps.y}), turn({0, -steps.y})};
            for (const Vec3& one : turns) {
                if (length(one) < 0.1F * wanted_angle) return;
            }
            filled[side] = fabsf(dot(cross(turns[0] - turns[1], turns[2] - turns[3]), center.direction));
            spreads[side] = center.spread;
            if (filled[side] < 0.1F * square(wanted_angle)) return;
        }
        count(ShiftCheck::jacobians, true);
        count(ShiftCheck::wrong_jacobians, !(fabsf(filled[1] * spreads[0] / (filled[0] * spreads[1]) - 1) < 0.02F));
    }
};

}  // namespace restir
