// Random numbers as pure functions of a key: Owen-scrambled Sobol points for paths, and a hashed stream for the rest.
#pragma once

#include "core/math/vec.h"

namespace restir {

RESTIR_HD uint32_t hash(uint32_t x) {
    x = (x ^ (x >> 16)) * 0x21f0aaadU;
    x = (x ^ (x >> 15)) * 0x735a2d97U;
    return x ^ (x >> 15);
}

RESTIR_HD uint32_t hash(uint32_t a, uint32_t b) { return hash(hash(a) + b * 0x9e3779b9U); }

/// The top 24 bits as a number in [0, 1).
RESTIR_HD float unit_float(uint32_t bits) { return float(int32_t(bits >> 8)) * 0x1p-24F; }

/// Names all the random numbers of one path: point `index` of the sequence that `scramble` picks.
struct SampleKey {
    uint32_t scramble, index;
};

/// An Owen scramble of a bit-reversed number: each bit depends only on those below it
/// (Laine and Karras 2011, with Vegdahl's constants).
RESTIR_HD uint32_t scramble_upwards(uint32_t x, uint32_t seed) {
    x ^= x * 0x3d20adeaU;
    x += seed;
    x *= (seed >> 16) | 1U;
    x ^= x * 0x05526c56U;
    return x ^ (x * 0x53a22864U);
}

/// Sobol's second dimension, bit-reversed. Its matrix is Pascal's triangle mod 2, so bit j is the parity of the index
/// bits whose positions contain j's bits.
RESTIR_HD uint32_t sobol_second(uint32_t x) {
    x ^= (x >> 1) & 0x55555555U;
    x ^= (x >> 2) & 0x33333333U;
    x ^= (x >> 4) & 0x0f0f0f0fU;
    x ^= (x >> 8) & 0x00ff00ffU;
    return x ^ (x >> 16);
}

/// Sobol's third dimension, bit-reversed: the index, as a polynomial over GF(2), written in base x² + x + 1. Each step
/// divides every block of 4 · `w` bits by x²ʷ + xʷ + 1, which is a power of that base.
RESTIR_HD uint32_t sobol_third(uint32_t x) {
    const auto divide = [&](int w, uint32_t top_quarters) {
        const uint32_t top = x & top_quarters;
        const uint32_t next = (x ^ top >> w) & top_quarters >> w;
        x ^= (top ^ next) >> w ^ (top ^ next) >> 2 * w;
    };
    divide(8, 0xff000000U);
    divide(4, 0xf000f000U);
    divide(2, 0xc0c0c0c0U);
    divide(1, 0x88888888U);
    return x;
}

/// Two pairs of numbers, each a scrambled (0, 2)-sequence in an order of its own (Burley 2020). Each has a third number
/// that is stratified together with it, so the points that share a choice made by that number stay evenly spread. The
/// two spare numbers are stratified alone.
struct SobolBlock {
    float values[8];  ///< for each pair: x, y, third, spare

    RESTIR_HD SobolBlock(SampleKey key, uint32_t block) {
        const uint32_t reversed_index = reverse_bits(key.index);
        const uint32_t first_pair = key.scramble + block * 4 * 0x9e3779b9U;
        RESTIR_SIMD
        for (uint32_t i = 0; i < 8; ++i) {
            const uint32_t seed = hash(first_pair + ((i >> 2) + ((i & 3) == 3 ? 2 : 0)) * 0x9e3779b9U);
            const uint32_t index = reverse_bits(scramble_upwards(reversed_index, seed));
            const uint32_t point = (i & 3) == 1 ? sobol_second(index) : (i & 3) == 2 ? sobol_third(index) : index;
            values[i] = unit_float(reverse_bits(scramble_upwards(point, hash(seed + i + 1))));
        }
    }

    RESTIR_HD Vec2 pair(int i) const { return {values[4 * i], values[4 * i + 1]}; }
    RESTIR_HD float third(int i) const { return values[4 * i + 2]; }
    RESTIR_HD float spare(int i) const { return values[4 * i + 3]; }
};

/// Independent uniform numbers, for decisions that are not part of a path.
class RandomStream {
public:
    RESTIR_HD RandomStream(SampleKey key, uint32_t purpose)
        : key_(hash(key.scramble, purpose)), counter_(hash(key.index, key.scramble)) {}

    RESTIR_HD uint32_t bits() { return hash(hash(counter_++) ^ key_); }
    RESTIR_HD float next() { return unit_float(bits()); }
    RESTIR_HD Vec2 pair() {
        const float x = next();
        return {x, next()};
    }

private:
    uint32_t key_, counter_;
};

/// Where `u` lies within [low, low + width), as a fresh uniform number.
RESTIR_HD float rescale(float u, float low, float width) { return clamp((u - low) / width, 0.0F, one_below); }

RESTIR_HD float fraction(float x) { return min(x - floorf(x), one_below); }

}  // namespace restir
