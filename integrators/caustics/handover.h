// What a path tracer leaves to the passes that are better at it: caustics, and lights seen by way of delta lobes alone.
//
// A path's receiver is its first vertex that has a lobe other than a delta. A caustic path leaves it by such a lobe,
// and then meets only delta lobes, with nothing see-through between them, until it finds a light.
#pragma once

#include "integrators/caustics/chain.h"
#include "integrators/path/path_pass.h"

namespace restir {

enum class CausticMethod : uint8_t { none, mnee, sms };

struct CausticClass {
    CausticMethod method = CausticMethod::none;
    int32_t longest = 0;   ///< of a chain
    bool photons = false;  ///< they trace the chains that leave a primary hit
};

/// Follows a path, to tell which class it is of.
struct PathHistory {
    enum class Stage : uint8_t { before_receiver, at_receiver, in_chain, beyond };

    Stage stage = Stage::before_receiver;
    bool specular = true;  ///< it has met nothing but delta lobes
    ChainCode code;
    bool primary = true;  ///< the receiver is the primary hit

    /// Returns whether this vertex is the receiver.
    RESTIR_HD bool reach(const Bsdf& bsdf) {
        if (stage != Stage::before_receiver || !bsdf.has_smooth_part) return false;
        stage = Stage::at_receiver;
        return true;
    }

    RESTIR_HD void scatter(const CausticClass& caustics, const Bsdf& bsdf, const BsdfSample& sample) {
        specular &= sample.is_delta();
        primary &= stage != Stage::before_receiver;
        if (stage == Stage::at_receiver) {
            stage = sample.is_delta() || caustics.method == CausticMethod::none ? Stage::beyond : Stage::in_chain;
        } else if (stage == Stage::in_chain) {
            const bool transmits = is_transmitted(bsdf, sample);
            const bool may_reflect = caustics.method == CausticMethod::sms || (primary && caustics.photons);
            const bool fits = sample.is_delta() && code.length < caustics.longest && (transmits || may_reflect);
            if (fits) code.add(transmits);
            if (!fits) stage = Stage::beyond;
        }
    }

    RESTIR_HD void cross() {
        if (stage == Stage::in_chain) stage = Stage::beyond;
    }

    /// Returns whether the path is a caustic one, if it ends at this light.
    RESTIR_HD bool find(const LightSet& lights, int32_t light) {
        const bool caustic = stage == Stage::in_chain && code.length > 0 && uint32_t(light) < lights.finite_count;
        cross();
        return caustic;
    }
};

/// One receiver, and the work that it leaves. The manifold pass clears the flags.
struct alignas(16) CausticRecord {
    bool exists, has_aimed, has_found;
    ChainCode code;  ///< of the path that found a light
    uint16_t bounce;
    SurfacePoint point;
    Vec3 toward_viewer;
    Rgb throughput;
    MediumStack media;
    SampleKey key;
    float boost;  ///< what multiplies the throughput, and is no part of the integrand

    LightPoint aimed;    ///< a light sample that did not get through
    float aimed_weight;  ///< an estimate of 1 / its density, in the light's own measure

    LightPoint found;
    Vec3 direction;  ///< in which that path left the receiver
    Rgb value;       ///< of that path
};

struct Handover {
    CausticClass caustics;
    CausticRecord* records;  ///< for each pixel; null without caustics
    /// One of each path's later vertices, as the receiver for lights that no ray can find; or null.
    CausticRecord* later_records;
    bool drops_specular;
};

/// A Handover's part of a path's state.
struct HandoverState : PathHistory {
    bool aiming = false;  ///< the shadow ray is the receiver's
    uint16_t later = 0;   ///< vertices that could be the later receiver
};

/// The calls that a path tracer makes on its way.
struct HandoverWatcher {
    const Handover& handover;
    HandoverState& state;
    uint32_t pixel;

    RESTIR_HD bool keeps_seen() const { return !handover.drops_specular; }
    RESTIR_HD void cross() const { state.cross(); }

    /// Whether a light that the path has found is its own to add.
    RESTIR_HD bool keeps(const SceneView& scene, LightPoint light, Rgb value) const {
        if (state.specular) return keeps_seen();
        if (!state.find(scene.lights, light.light)) return true;
        CausticRecord& record = handover.records[pixel];
        record.has_found = !is_black(value);
        record.code = state.code;
        record.found = light;
        record.value = value;
        return false;
    }

    /// At each vertex that has a lobe other than a delta.
    RESTIR_HD void reach(const Vertex& vertex, const Walk& walk, Rgb throughput, float boost,
                         const NextEvent& event) const {
        state.aiming = false;
        if (handover.records == nullptr) return;
        CausticRecord* record = handover.records + pixel;
        if (state.reach(vertex.bsdf)) {
            const bool solved = !state.primary || !handover.caustics.photons;
            record->has_aimed = state.aiming = solved && event.exists() && event.light.hittable && event.light.finite;
            record->aimed = event.point;
            record->aimed_weight = event.per_solid_angle / event.light.solid_angle;
        } else {
            if (handover.later_records == nullptr) return;
            record = handover.later_records + pixel;
            // Each is kept with probability 1 / their number, which `aimed_weight` makes up for.
            record->aimed_weight = ++state.later;
            if (RandomStream(walk.key, 0xa000U + state.later).next() * float(state.later) >= 1) return;
        }
        record->exists = true;
        record->bounce = uint16_t(walk.bounces);
        record->point = vertex.point;
        record->toward_viewer = -walk.segment.ray.direction;
        record->throughput = throughput;
        record->media = vertex.media;
        record->key = walk.key;
        record->boost = boost;
    }

    RESTIR_HD void scatter(const Bsdf& bsdf, const BsdfSample& sample) const {
        if (state.stage == PathHistory::Stage::at_receiver) handover.records[pixel].direction = sample.direction;
        state.scatter(handover.caustics, bsdf, sample);
    }

    RESTIR_HD void unshadow(Rgb passed) const {
        if (state.aiming && !is_black(passed)) handover.records[pixel].has_aimed = false;
    }
};

/// PathPass with a Handover.
template <class Lights>
struct HandingPathPass {
    PathPass<Lights> paths;
    SceneView scene;
    Handover handover;

    struct State : PathPass<Lights>::State {
        HandoverState handing;
    };

    RESTIR_HD State begin(uint32_t pixel) const { return {paths.begin(pixel), {}}; }

    template <class Rays>
    RESTIR_HD bool advance(State& path, const Hit& hit, Rays& /*rays*/) const {
        return trace_step(scene, paths.settings, paths.lights, scene.camera.gain, path.pixel, path, hit, path.radiance,
                          HandoverWatcher{handover, path.handing, path.pixel});
    }

    template <class Rays>
    RESTIR_HD void unshadow(State& path, Rays& rays) const {
        const Rgb light = path.unblocked_light(scene, rays);
        path.radiance += light;
        HandoverWatcher{handover, path.handing, path.pixel}.unshadow(light);
    }

    RESTIR_HD void finish(const State& path) const { paths.finish(path); }
};

}  // namespace restir
