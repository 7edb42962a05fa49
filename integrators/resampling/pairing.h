// Reciprocal neighbours (Lin, Kettunen and Wyman 2026): tables that pair pixels off, at Gaussian offsets.
#pragma once

#include <vector>

#include "core/math/random.h"

namespace restir {

struct PairOffset {
    int8_t x, y;
};

/// One table for each neighbour, each a torus of its own size, so that their periods do not line up.
struct Pairings {
    const PairOffset* offsets;
    int32_t largest_side;

    RESTIR_HD int side(int table) const { return largest_side - 2 * (table % 16); }
    RESTIR_HD size_t start(int table) const { return size_t(table) * size_t(largest_side * largest_side); }

    /// Moves (x, y) to its partner, which may lie outside the image. `bits` flip, transpose and slide the table.
    RESTIR_HD void to_partner(int table, uint32_t bits, int& x, int& y) const {
        const auto size = uint32_t(side(table));
        const bool transposed = (bits & 1) != 0;
        const auto cell = [&](int position, uint32_t own_bits) {
            const uint32_t slid = (uint32_t(position) + (own_bits >> 1 & 0xfffU)) % size;
            return (own_bits & 1) != 0 ? size - 1 - slid : slid;
        };
        const uint32_t column = cell(transposed ? y : x, bits >> 1);
        const uint32_t row = cell(transposed ? x : y, bits >> 16);
        const PairOffset offset = offsets[start(table) + row * size + column];
        (transposed ? y : x) += (bits >> 1 & 1) != 0 ? -offset.x : offset.x;
        (transposed ? x : y) += (bits >> 16 & 1) != 0 ? -offset.y : offset.y;
    }
};

constexpr int largest_pairing_radius = 60;

/// The side of the first table.
int pairing_side(float radius);
/// Tables whose partners are as far apart, on average, as the points of a disk are from its centre.
std::vector<PairOffset> make_pairings(int tables, float radius);

}  // namespace restir
