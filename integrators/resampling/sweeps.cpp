#include "integrators/resampling/sweeps.h"

#include "core/device/launch.h"
#include "integrators/resampling/sweep_pass.h"

namespace restir {

Rgb* Sweeps::add_round(Device& device, int round, const NeighborLists& lists, const Buffer<Rgb>& estimates) {
    if (settings_.sweeps == 0) return nullptr;
    const size_t entries = size_t(lists.items) * size_t(lists.most);
    if (round == 0) {
        places_.reserve(device, entries * size_t(settings_.spatial_passes));
        pairs_ = {places_.data(), lists.items, 0};
        differences_.reserve(device, estimates.size());
        differences_.clear();
        unreused_.reserve(device, estimates.size());
        device.copy(unreused_.data(), estimates.data(), estimates.bytes());
    }
    device.copy(pairs_.places + pairs_.index(0, pairs_.most), lists.places, entries * sizeof(Place));
    pairs_.most += lists.most;
    return differences_.data();
}

void Sweeps::run(Device& device, const ScreenBuffers& screen, Buffer<Rgb>& estimates, Buffer<Rgb>& spare) {
    for (int sweep = 0; sweep < settings_.sweeps && pairs_.most > 0; ++sweep) {
        launch(device, "sweeps", screen.leaders().grid(),
               SweepPass{screen.leaders(), screen.screen().guides, pairs_, differences_.data(), unreused_.data(),
                         settings_.screening, estimates.data(), spare.data()});
        std::swap(estimates, spare);
    }
}

}  // namespace restir
