// Whole paths as a domain of the resampler (Lin et al. 2022).
#pragma once

#include "integrators/caustics/manifold_shift.h"
#include "integrators/restir_pt/shift_walk.h"

namespace restir {

static_assert(sizeof(Reservoir<PathSample>) == 64);

constexpr int shift_outcomes = int(ShiftOutcome::pending);

/// All null unless the render is audited.
struct PathCounters {
    uint64_t* outcomes;
    uint64_t* outcomes_by_pixel;  ///< of the shifts into each pixel
    ShiftCounters own;
};

RESTIR_HD_CALL float area_stretch(const SceneView& scene, SurfacePoint point) {
    return area_scale(scene, point, surface_at(scene, point).normal);
}

template <class Shift>
struct PathDomain {
    using Sample = PathSample;
    using ShiftWalk = PathShiftWalk;
    using Storage = LobeStorage;
    using Context = Place;

    struct QuickContext {
        Vertex vertex;
        Vec3 toward_viewer;
        Place place;
    };

    SceneView scenes[2];  ///< now, and in the previous frame
    const PrimaryHit* hits[2];
    LightMap maps[2];    ///< into each of those frames, from the other
    bool world_changed;  ///< between them, in more than its camera
    PathRules<Shift> rules;
    PathCounters counters;

    bool has_unwalked() const { return rules.caustics.method != CausticMethod::none; }
    RESTIR_HD bool is_walked(const Sample& sample) const { return sample.kind() != PathKind::caustic; }

    bool keeps_samples(bool across_frames) const {
        return !Shift::moves_samples && !has_unwalked() && !(across_frames && world_changed);
    }

    RESTIR_HD float fading(uint32_t slot) const {
        return light_fading(scenes[0].lights, scenes[1].lights, hits[0][slot].position);
    }

    RESTIR_HD ShiftWalk begin_shift(const SceneView& scene, const Sample& sample, Place from, Place to,
                                    Occlusion /*occlusion*/) const {
        ShiftWalk state = start(sample, to);
        if (from.bits != to.bits) {
            const MovedPath moved = rules.shift.move(scene, sample, from, to, counters.own);
            state.sample = moved.sample;
            state.jacobian = moved.jacobian;
            state.retraces = Shift::moves_samples;
        }
        if (crosses_change(from, to)) follow_change(state);
        if (state.jacobian == 0) state.fail(ShiftOutcome::vanished);
        state.walk.key = state.sample.key;
        if (rules.own_camera_rays && state.outcome == ShiftOutcome::pending) {
            state.walk = begin_walk(scene, to.slot(), state.sample.key);
            state.phase = ShiftWalk::Phase::tracing;
        }
        return state;
    }

    template <class Rays>
    RESTIR_HD bool advance_shift(const SceneView& scene, ShiftWalk& state, const Hit& hit, Rays& rays) const {
        if (state.phase == ShiftWalk::Phase::at_primary) --rays.count;  // that ray had no length
        if (state.outcome == ShiftOutcome::pending &&
            PathShifter<Shift, false>{scene, rules, state}.advance(hit, hits[frame_of(state.place)])) {
            return true;
        }
        count(state.place, state.outcome);
        return false;
    }

    RESTIR_HD Context context(Place place, Storage& /*lobes*/) const { return place; }

    /// One step of a walk that traces its own rays.
    template <class Rays>
    RESTIR_HD_CALL bool step(ShiftWalk& state, Rays& rays) const {
        const SceneView& scene = scenes[frame_of(state.place)];
        return advance_shift(scene, state, rays.closest(scene, state.ray()), rays);
    }

    template <class Rays>
    RESTIR_HD_CALL Shifted<Sample> shift(const Sample& sample, Place from, Place to, Occlusion occlusion,
                                         Rays& rays) const {
        if (!is_walked(sample)) return shift_caustic(sample, from, to, rays);
        ShiftWalk state = begin_shift(scenes[frame_of(to)], sample, from, to, occlusion);
        while (step(state, rays)) continue;
        return state.result();
    }

    /// A sample in its own place, with nothing taken from its stored suffix.
    template <class Rays>
    RESTIR_HD Shifted<Sample> retrace(const Sample& sample, Place place, Rays& rays) const {
        ShiftWalk state = begin_shift(scenes[0], sample, place, place, Occlusion::counted);
        state.retraces = true;
        while (step(state, rays)) continue;
        return state.result();
    }

    RESTIR_HD bool is_quick(const Sample& sample, Place from, Place to) const {
        return sample.first == 0 && sample.kind() <= PathKind::anchor_hit && !Shift::moves_samples &&
               !rules.own_camera_rays && !scenes[0].has_see_through && !crosses_change(from, to);
    }

    RESTIR_HD QuickContext quick_context(Place place, Storage& lobes) const {
        const PrimaryHit& hit = hits[frame_of(place)][place.slot()];
        // The frames differ in their cameras alone, or no shift between them is quick.
        return {primary_vertex(scenes[0], hit, lobes), hit.toward_viewer, place};
    }

    RESTIR_HD Shifted<Sample> quick_shift(const Sample& sample, Place /*from*/, const QuickContext& to,
                                          Occlusion /*occlusion*/, Ray& shadow) const {
        ShiftWalk state = start(sample, to.place);
        state.departure.sight_area =
            rules.sight_area(scenes[frame_of(to.place)].camera, to.vertex.surface, to.toward_viewer);
        const PathShifter<Shift, true> shifter{scenes[0], rules, state};
        if (shifter.leave(to.vertex, to.toward_viewer)) shifter.advance({}, nullptr);
        if (state.outcome == ShiftOutcome::done) {
            shadow = state.ray();
        } else {
            count(to.place, state.outcome);
        }
        return state.result();
    }

    RESTIR_HD void count_shadow(Place to, bool occluded) const {
        count(to, occluded ? ShiftOutcome::occluded : ShiftOutcome::done);
    }

    RESTIR_HD static int frame_of(Place place) { return place.is_previous() ? 1 : 0; }

private:
    RESTIR_HD bool crosses_change(Place from, Place to) const {
        return world_changed && from.is_previous() != to.is_previous();
    }

    RESTIR_HD static ShiftWalk start(const Sample& sample, Place to) {
        const Walk walk{{{{}, 0, {0, 0, 1}, -1}}, sample.key, splat(1), 0};
        return {walk, sample, splat(1), {}, {}, 1, 0, to, ShiftWalk::Phase::at_primary, ShiftOutcome::pending,
                0,    false,  {}};
    }

    RESTIR_HD void follow_change(ShiftWalk& state) const {
        const int frame = frame_of(state.place);
        Sample& sample = state.sample;
        state.retraces = true;
        if (sample.has_light_point()) {
            sample.light = maps[frame](sample.light);
            if (sample.light == none) state.jacobian = 0;
        }
        if (sample.has_anchor() && scenes[0].instances[sample.instance].moves) {
            const float ratio =
                area_stretch(scenes[frame], sample.anchor()) / area_stretch(scenes[1 - frame], sample.anchor());
            state.jacobian *= ratio > 0 && ratio < far_away ? ratio : 0;
        }
    }

    template <class Rays>
    RESTIR_HD Shifted<Sample> shift_caustic(Sample sample, Place from, Place to, Rays& rays) const {
        const auto side = [&](Place place) {
            const int frame = frame_of(place);
            return CausticSide{scenes[frame], rules.own_camera_rays ? nullptr : hits[frame] + place.slot(),
                               place.slot(), sample.light_point()};
        };
        const CausticSide source = side(from);
        if (crosses_change(from, to)) sample.light = maps[frame_of(to)](sample.light);
        if (sample.light == none) {
            count(to, ShiftOutcome::vanished);
            return {};
        }
        const ManifoldShift moved = shift_manifold(source, side(to), sample, from.bits == to.bits, rays);
        count(to, moved.outcome);
        if (moved.outcome != ShiftOutcome::done) return {};
        sample.set_anchor(moved.anchor);
        sample.suffix.others = moved.name.bits;
        return {sample, moved.contribution};
    }

    RESTIR_HD void count(Place to, ShiftOutcome outcome) const {
        if (counters.outcomes == nullptr) return;
        atomic_add(counters.outcomes + int(outcome), 1);
        atomic_add(counters.outcomes_by_pixel + size_t(to.slot()) * shift_outcomes + int(outcome), 1);
    }
};

}  // namespace restir
