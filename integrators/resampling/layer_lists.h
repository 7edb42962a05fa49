// Several slots for each pixel, such as the bins of a histogram. They lie in layers: slot = layer · pixels + pixel.
//
// A domain has layers if it has a member `int32_t first_layer`. Layers are resampled a few at a time, and the slots
// that the domain is given count from that layer.
#pragma once

#include "integrators/resampling/neighbors.h"

namespace restir {

template <class Domain>
concept HasLayers = requires(Domain domain) { domain.first_layer; };

/// NeighborLists for the slots of a run of layers. All of a pixel's layers share its neighbours.
struct LayerLists : NeighborLists {
    uint32_t pixels;
    uint32_t first_slot;  ///< that of item 0
    uint32_t slots;       ///< the run's, and those of the layers on either side that it may read
    const Guide* guides;

    RESTIR_HD uint32_t item_of(Place place) const { return place.slot() - first_slot; }

    /// Without `places`, the neighbours are the pixel's own nearest layers.
    RESTIR_HD Place at(uint32_t item, int j) const {
        const uint32_t slot = item + first_slot;
        const uint32_t pixel = slot % pixels;
        if (places == nullptr) {
            const int64_t other = int64_t(slot) + int64_t(pixels) * (j % 2 == 0 ? j / 2 + 1 : -(j / 2 + 1));
            return other >= 0 && other < slots && guides[pixel].material != none ? Place{uint32_t(other)} : Place{};
        }
        const Place place = places[size_t(j) * pixels + pixel];
        return place.exists() ? Place{place.bits + (slot - pixel)} : place;
    }
};

}  // namespace restir
