#include "integrators/resampling/sweeps.h"

#include "core/device/launch.h"

namespace restir {

SweepRow* Sweeps::add_round(Device& device, const FrameState& frame, const NeighborLists& lists, Heads heads,
                            const Rgb* estimates) {
    if (settings_.sweeps == 0) return nullptr;
    const size_t entries = size_t(lists.items) * size_t(lists.most);
    if (pairs_.most == 0) {
        places_.reserve(device, entries * size_t(settings_.spatial_passes));
        pairs_ = {places_.data(), lists.items, 0};
        rows_.reserve(device, frame.pixel_count());
        launch(device, "sweeps", frame.pixels(), SweepStartPass{heads, estimates, settings_.screening, rows_.data()});
    }
    device.copy(pairs_.places + pairs_.index(0, pairs_.most), lists.places, entries * sizeof(Place));
    pairs_.most += lists.most;
    return rows_.data();
}

void Sweeps::run(Device& device, const ScreenBuffers& screen, Buffer<Rgb>& estimates, Buffer<Rgb>& spare) const {
    for (int sweep = 0; sweep < settings_.sweeps && pairs_.most > 0; ++sweep) {
        launch(
            device, "sweeps", screen.leaders().grid(),
            SweepPass{screen.leaders(), screen.screen().guides, pairs_, rows_.data(), estimates.data(), spare.data()});
        std::swap(estimates, spare);
    }
}

}  // namespace restir
