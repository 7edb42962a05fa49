// What both time-of-flight integrators share: the measurement, the beams and the walks.
#pragma once

#include "core/render/integrator.h"
#include "core/render/settings.h"
#include "core/scene/animation.h"
#include "integrators/time_of_flight/triangle_tree.h"
#include "integrators/time_of_flight/walk_pass.h"

namespace restir::tof {

/// The settings that say what is integrated.
struct Measurement {
    explicit Measurement(Settings& settings);

    Gates at(double time) const;
    /// The lengths that pass at any time.
    Interval range() const;

    Animated<double> center;
    double width;
    Kernel kernel;
    Bins bins;
    bool direct_term;
};

class Tracer : public Integrator {
public:
    Integrand integrand() const override { return Integrand::time_of_flight; }
    Bins bins() const override { return measurement_.bins; }
    std::string why_black(Device& device, const FrameState& frame) override;

protected:
    /// Of the settings `walks` and `connection`.
    struct Defaults {
        int walks;
        Connection connection;
        const char* walks_note = "";
    };

    Tracer(Settings& settings, const Measurement& measurement, const Defaults& defaults);

    /// Finds the frame's beams. Those of the call before stay valid.
    World begin_frame(Device& device, const FrameState& frame);
    /// Runs the walks, and returns the triangles that they placed vertices on.
    TriangleTree walk(Device& device, const char* name, const FrameState& frame, const World& world, const Gates& gates,
                      Tally* tallies);

    const Measurement measurement_;
    WalkOptions options_{};

private:
    Buffer<Beam> beams_[2];
    TriangleTreeBuffers tree_;
};

}  // namespace restir::tof
