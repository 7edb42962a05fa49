#pragma once

#include "core/render/integrator.h"
#include "integrators/caustics/specular_transport.h"
#include "integrators/direct/tile_builder.h"
#include "integrators/guiding/learning.h"
#include "integrators/restir_pt/tree_pass.h"

namespace restir {

/// The settings of path reuse that no shift has a say in, and the light samplers that they choose.
class PathSettings {
public:
    PathSettings(Settings& settings, const PathShift& shift);

    /// Chooses the light sampler for a scene.
    bool pools_lights(const FrameState& frame) const;
    /// `hits` tell the grid which cells to fill.
    PooledLights pooled_lights(Device& device, const FrameState& frame, const PrimaryHit* hits);

    template <class Shift>
    PathRules<Shift> rules(const Shift& shift, const FrameState& frame, const Handover& handover) const {
        const Box& bounds = frame.scene.bounds;
        return {shift,
                walk(frame),
                candidates(frame),
                own_camera_rays,
                lobes_,
                reuses_direct(frame) ? 1 : 2,
                most_bounces_,
                reuses_specular_ && !handover.drops_specular,
                reuses_caustic_hits(frame),
                bounds.empty() ? 0 : length(bounds.size()),
                handover.caustics};
    }

    int trees;
    bool own_camera_rays;
    bool distrusts_duplicates;
    bool checks_shifts;
    int mutations;
    float mutation_angle;
    /// Null unless direct light has reservoirs of its own.
    std::unique_ptr<Integrator> direct;
    SpecularTransport specular;
    Learning learning;

    void persist(Archive& archive);

private:
    enum class Direct : uint8_t { automatic, shared, separate, plain };
    enum class Sampler : uint8_t { automatic, tree, power, uniform, tiles, grid };

    Sampler sampler_for(const FrameState& frame) const;
    bool reuses_caustic_hits(const FrameState& frame) const;
    bool reuses_direct(const FrameState& frame) const;
    WalkSettings walk(const FrameState& frame) const;
    LightCandidates candidates(const FrameState& frame) const;

    Sampler sampler_;
    int candidates_;
    Roulette roulette_;
    ReusedLobes lobes_;
    Direct direct_;
    int most_bounces_;
    bool reuses_specular_;
    Use caustic_hits_;
    std::optional<GridBuilder> grid_;
    std::optional<TileBuilder> tiles_;
};

/// `restir_di` as a part of another integrator, with temporal reuse if that one has it.
std::unique_ptr<Integrator> make_nested_direct(const Settings& outer);

}  // namespace restir
