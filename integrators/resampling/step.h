// One step of reuse: who merges with whom, and by which weights.
#pragma once

#include <type_traits>

#include "integrators/resampling/layer_lists.h"
#include "integrators/resampling/pairwise.h"

namespace restir {

/// How the merged sample is weighted. The first three select by confidence, and repair the winner's weight afterwards.
enum class Normalization : uint8_t {
    count,       ///< as if every input could have delivered it (biased)
    targets,     ///< by the balance heuristic over the inputs' targets (Bitterli et al. 2020)
    traced,      ///< as `targets`, with a shadow ray for each
    pairwise,    ///< pairwise MIS over the targets
    balance,     ///< the generalized balance heuristic, with a shift between every two inputs
    stochastic,  ///< pairwise MIS over a large pool, of which a few are drawn (Hedstrom et al. 2026)
};

struct MergeSettings {
    Normalization normalization;
    Occlusion target_occlusion;  ///< `counted` if targets include visibility, else `ignored`
    Shading shading;
    bool defensive;
    bool visibility_shortcut;
    bool discount;
    float history_cap;

    RESTIR_HD bool repairs_winner() const { return normalization <= Normalization::traced; }
};

/// What both schedules of a reuse step read.
template <class Domain>
struct ReuseStep {
    using Sample = typename Domain::Sample;
    using Lists = std::conditional_t<HasLayers<Domain>, LayerLists, NeighborLists>;

    Domain domain;
    ReuseKind kind;
    MergeSettings settings;
    Leaders leaders;
    Lists lists;
    Slots<Sample> current, previous;

    RESTIR_HD bool crosses_frames() const { return kind == ReuseKind::temporal || kind == ReuseKind::spatiotemporal; }

    RESTIR_HD uint32_t slot(uint32_t item) const {
        if constexpr (HasLayers<Domain>) return item + lists.first_slot;
        return kind == ReuseKind::gaps ? item : leaders.pixel(item);
    }

    RESTIR_HD uint32_t pixel(Place place) const {
        if constexpr (HasLayers<Domain>) return place.slot() % lists.pixels;
        return place.slot();
    }

    /// A slot's number among those of all layers, which names its random numbers.
    RESTIR_HD uint32_t number(Place place) const {
        if constexpr (HasLayers<Domain>) return place.slot() + uint32_t(domain.first_layer) * lists.pixels;
        return place.slot();
    }

    RESTIR_HD const Reservoir<Sample>& stored(Place place) const {
        return (place.is_previous() ? previous.reservoirs : current.reservoirs)[place.slot()];
    }

    RESTIR_HD Rgb estimate(Place place) const {
        return (place.is_previous() ? previous.estimates : current.estimates)[place.slot()];
    }

    RESTIR_HD float confidence(Place place) const {
        const float confidence = stored(place).confidence.value();
        return place.is_previous() ? min(confidence, settings.history_cap) : confidence;
    }

    /// The sum over an item's neighbours.
    RESTIR_HD float others_confidence(uint32_t item) const {
        if (lists.is_drawn()) return lists.at(item, lists.rival()).exists() ? lists.factor(item, lists.rival()) : 0;
        float sum = 0;
        for (int j = 0; j < lists.most; ++j) sum += lists.at(item, j).exists() ? confidence(lists.at(item, j)) : 0;
        return sum;
    }

    /// A neighbour's reservoir as it arrives here.
    RESTIR_HD ReservoirHead arriving(Place here, Place there) const {
        ReservoirHead other = static_cast<const ReservoirHead&>(stored(there));
        Trail& trail = other.trail;
        trail.reuse = there.is_previous() ? Trail::temporal : trail.reuse | Trail::spatial;
        if (settings.target_occlusion == Occlusion::ignored && trail.age != Trail::untested) {
            const auto width = uint32_t(leaders.width);
            const int travelled = max(std::abs(int(here.slot() % width) - int(there.slot() % width)),
                                      std::abs(int(here.slot() / width) - int(there.slot() / width)));
            trail.distance = min(trail.distance + travelled, Trail::farthest);
            trail.age += there.is_previous() ? 1 : 0;
        }
        return other;
    }

    template <class Rays>
    RESTIR_HD Shifted<Sample> shift_to(const Sample& sample, Place from, Place to, Occlusion occlusion,
                                       Rays& rays) const {
        typename Domain::Storage storage;
        return domain.shift(sample, from, domain.context(to, storage), occlusion, rays);
    }

    /// The same, for call sites off the common path.
    template <class Rays>
    RESTIR_HD_CALL Shifted<Sample> shift_apart(const Sample& sample, Place from, Place to, Rays& rays) const {
        return shift_to(sample, from, to, settings.target_occlusion, rays);
    }
};

}  // namespace restir
