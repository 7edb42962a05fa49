#include "integrators/resampling/pairing.h"

#include <doctest/doctest.h>

#include <initializer_list>

using namespace restir;

TEST_CASE("reciprocal neighbours are each other's partners, at the mean distance of a disk") {
    for (const float radius : {3.0F, 10.0F, 30.0F}) {
        const std::vector<PairOffset> offsets = make_pairings(3, radius);
        const Pairings pairings{offsets.data(), pairing_side(radius)};
        RandomStream random({4, 5}, 6);
        constexpr int count = 20'000;
        double distance = 0;
        int mutual = 0;
        for (int i = 0; i < count; ++i) {
            const uint32_t bits = random.bits();
            const int x = 500 + int(random.bits() % 3000);
            const int y = 500 + int(random.bits() % 3000);
            int u = x;
            int v = y;
            pairings.to_partner(i % 3, bits, u, v);
            distance += std::hypot(u - x, v - y) / count;
            const bool moved = u != x || v != y;
            pairings.to_partner(i % 3, bits, u, v);
            mutual += moved && u == x && v == y ? 1 : 0;
        }
        CHECK(mutual == count);
        // The tables come from whole rounds of shuffling, which at small radii are most of a pixel apart.
        CHECK(std::abs(distance - 2 * radius / 3) < std::max(0.5, 0.1 * 2 * radius / 3));
    }
}
