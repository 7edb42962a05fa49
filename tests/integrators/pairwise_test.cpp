// The resampler's weights, on a domain of real numbers whose shifts stretch them and may fail.
#include "integrators/resampling/pairwise.h"

#include <doctest/doctest.h>

#include <initializer_list>

using namespace restir;

namespace {

/// Domain d is [0, 1 + d). Its integrand is zero on a part that differs from domain to domain.
Rgb integrand(int domain, float x) {
    const bool dark = x < 0 || x >= float(1 + domain) || fabsf(x - 0.3F * float(domain)) < 0.2F * float(domain);
    return dark ? Rgb{} : Rgb{x, 1, float(domain) + x * x};
}

/// Domain 0 holds the square root of what the others hold, less an offset.
Shifted<float> shift(float x, int from, int to) {
    const float offset = 0.1F * float(from + to);
    const float moved = to == 0 ? safe_sqrt(x - offset) : x * x + offset;
    if (moved <= 0) return {};
    return {moved, integrand(to, moved), to == 0 ? 0.5F / moved : 2 * x};
}

Reservoir<float> draw(int domain, float confidence, RandomStream& random) {
    Selection<float> selection;
    const float x = random.next() * float(1 + domain);
    selection.offer(x, integrand(domain, x), float(1 + domain), {}, 0);
    return selection.finish(confidence);
}

}  // namespace

TEST_CASE("a pair's difference is unbiased, and its two ends agree on it") {
    constexpr int count = 400'000;
    RandomStream random({4, 5}, 6);
    double green = 0;
    float disagreement = 0;
    for (int i = 0; i < count; ++i) {
        const Reservoir<float> one = draw(0, 2, random);
        const Reservoir<float> two = draw(1, 7, random);
        const ShiftValue there = shift(one.sample, 0, 1).value();
        const ShiftValue back = two.empty() ? ShiftValue{} : shift(two.sample, 1, 0).value();
        green += pair_difference(one, there, two, back, splat(0.25F)).y;
        const Rgb sum =
            pair_difference(one, there, two, back, splat(1)) + pair_difference(two, back, one, there, splat(1));
        disagreement = max(disagreement, max_component(abs(sum)));
    }
    CHECK(green / count == doctest::Approx(1 - 0.25 * 1.6).epsilon(0.003));
    CHECK(disagreement < 1e-4F);
}

TEST_CASE("pairwise merges are unbiased, with empty reservoirs, Jacobians and unequal confidences") {
    constexpr int count = 400'000;
    for (const Shading shading : {Shading::sample, Shading::vector, Shading::control_variate}) {
        for (const bool defensive : {false, true}) {
            RandomStream random({1, 2}, 3);
            double red = 0;
            double blue = 0;
            for (int i = 0; i < count; ++i) {
                const Reservoir<float> own = draw(0, 2, random);
                PairwiseMerge<float> merge(own, own.value(), 1 + 7, defensive);
                for (const int domain : {1, 2}) {
                    const float confidence = domain == 1 ? 1 : 7;
                    const Reservoir<float> other = draw(domain, confidence, random);
                    const Shifted<float> incoming = other.empty() ? Shifted<float>{} : shift(other.sample, domain, 0);
                    merge.add_incoming(other, confidence, incoming, other.value(), splat(0.2F), random.next());
                    merge.add_outgoing(confidence, shift(own.sample, 0, domain).value(), splat(0.2F));
                }
                merge.finish(own.sample, random.next());
                red += merge.estimate(shading).x;
                blue += merge.estimate(shading).z;
            }
            CHECK(red / count == doctest::Approx(1.0 / 2).epsilon(0.006));
            CHECK(blue / count == doctest::Approx(1.0 / 3).epsilon(0.006));
        }
    }
}
