#include "integrators/resampling/pairing.h"

#include <algorithm>
#include <array>
#include <span>

namespace restir {
namespace {

float deviation_for(float radius) { return radius * sqrtf(8 / (9 * pi)); }

/// Gives each couple of adjacent cells a label, and lets the labels diffuse by shuffling 2 × 2 blocks.
std::vector<uint32_t> diffuse_labels(size_t side, int rounds, RandomStream& random) {
    std::vector<uint32_t> labels(side * side);
    for (size_t i = 0; i < labels.size(); ++i) labels[i] = uint32_t(i / 2);
    for (int round = 0; round < rounds; ++round) {
        for (size_t y = round % 2; y < side; y += 2) {
            for (size_t x = round % 2; x < side; x += 2) {
                const size_t right = (x + 1) % side;
                const size_t below = (y + 1) % side;
                const std::array cells{y * side + x, y * side + right, below * side + x, below * side + right};
                uint32_t bits = random.bits();
                for (uint32_t i = 4; i > 1; bits /= i--) std::swap(labels[cells[i - 1]], labels[cells[bits % i]]);
            }
        }
    }
    return labels;
}

void write_offsets(const std::vector<uint32_t>& labels, int side, std::span<PairOffset> offsets) {
    const auto wrapped = [&](int offset) { return int8_t((offset + side + side / 2) % side - side / 2); };
    std::vector<int> first_cell(labels.size() / 2, -1);
    for (int cell = 0; cell < side * side; ++cell) {
        int& other = first_cell[labels[cell]];
        if (other >= 0) {
            const PairOffset offset{wrapped(other % side - cell % side), wrapped(other / side - cell / side)};
            offsets[cell] = offset;
            offsets[other] = {int8_t(-offset.x), int8_t(-offset.y)};
        }
        other = cell;
    }
}

}  // namespace

int pairing_side(float radius) { return std::clamp(2 * int(8 * deviation_for(radius)), 94, 254); }

std::vector<PairOffset> make_pairings(int tables, float radius) {
    const float sigma = max(deviation_for(radius), 0.8F);
    const auto rounds = int(std::lround(sigma * sigma / 2 + (1.46F + (-1.76F + 0.656F / sigma) / sigma) / sigma));
    const Pairings layout{nullptr, pairing_side(radius)};
    std::vector<PairOffset> offsets(layout.start(tables));
    for (int table = 0; table < tables; ++table) {
        RandomStream random({uint32_t(table), 0}, 0);
        write_offsets(diffuse_labels(layout.side(table), max(rounds, 1), random), layout.side(table),
                      std::span(offsets).subspan(layout.start(table)));
    }
    return offsets;
}

}  // namespace restir
