// Which medium a path is in. Nested dielectrics follow Schmidt and Budge 2002.
#pragma once

#include "core/math/vec.h"

namespace restir {

struct MediumView {
    Rgb absorption;
    float ior;
    int32_t priority;
    bool nested;
};

/// The four innermost media around a point. A fifth pushes the outermost out.
struct MediumStack {
    static constexpr int32_t max_media = 0xfffe;

    uint64_t entries = 0;  ///< 16 bits each, holding index + 1, the innermost lowest

    RESTIR_HD bool empty() const { return entries == 0; }
    RESTIR_HD MediumStack with(int32_t medium) const { return {entries << 16 | uint16_t(medium + 1)}; }

    RESTIR_HD MediumStack without(int32_t medium) const {
        for (int shift = 0; shift < 64; shift += 16) {
            if ((entries >> shift & 0xffff) != uint16_t(medium + 1)) continue;
            const uint64_t inner = (uint64_t(1) << shift) - 1;
            return {(entries & inner) | (entries >> 16 & ~inner)};
        }
        return *this;
    }

    /// The medium that fills the place, or null for vacuum.
    RESTIR_HD const MediumView* current(const MediumView* media) const {
        const MediumView* best = nullptr;
        for (uint64_t rest = entries; rest != 0; rest >>= 16) {
            const MediumView* medium = media + (rest & 0xffff) - 1;
            if (best == nullptr || medium->priority > best->priority) best = medium;
        }
        return best;
    }

    RESTIR_HD Rgb transmittance(const MediumView* media, float distance) const {
        return empty() ? splat(1) : exp(current(media)->absorption * -distance);
    }

    /// The stack on the other side of a surface with these media behind and in front of it (−1 for none).
    RESTIR_HD MediumStack across(const MediumView* media, int32_t inside, int32_t outside, bool entering) const {
        if (inside < 0 && outside < 0) return *this;
        if (inside >= 0 && media[inside].nested) return entering ? with(inside) : without(inside);
        return MediumStack{}.with(entering ? inside : outside);
    }

    /// What lies just outside a boundary of `inside`, if that is a nested medium; else null.
    RESTIR_HD const MediumView* around(const MediumView* media, int32_t inside) const {
        return inside >= 0 && media[inside].nested ? without(inside).current(media) : nullptr;
    }
};

}  // namespace restir
