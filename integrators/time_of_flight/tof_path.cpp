#include "integrators/time_of_flight/time_of_flight.h"
#include "integrators/time_of_flight/tracer.h"

namespace restir {
namespace tof {
namespace {

class TimedPathTracer final : public Tracer {
public:
    explicit TimedPathTracer(Settings& settings) : Tracer(settings, Measurement(settings), {1, Connection::direct}) {}

    void render(Device& device, const FrameState& frame) override {
        walk(device, "path", frame, begin_frame(device, frame), measurement_.at(frame.time), nullptr);
    }
};

}  // namespace
}  // namespace tof

std::unique_ptr<Integrator> make_tof_path(Settings& settings) {
    return std::make_unique<tof::TimedPathTracer>(settings);
}

}  // namespace restir
