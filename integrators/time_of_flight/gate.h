// Time gates: weights on a path's optical length. A histogram is a row of them.
#pragma once

#include "core/shading/microfacet.h"

namespace restir::tof {

enum class Kernel : uint8_t { box, tent, gaussian, exp, exp_two_side, epanechnikov, perlin, cos, all };

struct Interval {
    float low, high;
};

RESTIR_HD bool is_bounded(Kernel kernel) { return kernel < Kernel::cos; }

/// Outside it, w(v) is zero.
RESTIR_HD Interval support(Kernel kernel) {
    switch (kernel) {
        case Kernel::tent: return {-1, 1};
        case Kernel::gaussian: return {-1.1968268F, 1.1968268F};
        case Kernel::exp: return {0, 3};
        case Kernel::exp_two_side: return {-1.5F, 1.5F};
        case Kernel::cos:
        case Kernel::all: return {-1e18F, 1e18F};
        default: return {-0.5F, 0.5F};
    }
}

/// The shares of the whole Gaussian, and of the whole exponential, that lie within their supports.
constexpr float gaussian_share = 0.9973002F, exp_share = 0.9502129F;

/// w(v), for v within the support. Every bounded kernel has unit integral.
RESTIR_HD float kernel_weight(Kernel kernel, float v) {
    const float u = 2 * fabsf(v);
    switch (kernel) {
        case Kernel::tent: return 1 - fabsf(v);
        case Kernel::gaussian: return expf(-pi * v * v) / gaussian_share;
        case Kernel::exp: return expf(-v) / exp_share;
        case Kernel::exp_two_side: return expf(-u) / exp_share;
        case Kernel::epanechnikov: return 1.5F * (1 - u * u);
        case Kernel::perlin: return 2 * (1 - u) * square(1 - u) * (1 + 3 * u + 6 * u * u);
        case Kernel::cos: return cosf(2 * pi * (v - rintf(v)));
        default: return 1;
    }
}

/// Draws v for a bounded kernel: from w itself, or for the two polynomials from a tent of their width.
RESTIR_HD float sample_kernel(Kernel kernel, float u) {
    switch (kernel) {
        case Kernel::tent: return sample_tent(u);
        case Kernel::gaussian: return inverse_erf((2 * u - 1) * gaussian_share) / sqrtf(pi);
        case Kernel::exp: return -logf(1 - u * exp_share);
        case Kernel::exp_two_side: return copysignf(0.5F * logf(1 - fabsf(2 * u - 1) * exp_share), u - 0.5F);
        case Kernel::epanechnikov:
        case Kernel::perlin: return 0.5F * sample_tent(u);
        default: return u - 0.5F;
    }
}

/// The density of `sample_kernel`, within the support.
RESTIR_HD float kernel_pdf(Kernel kernel, float v) {
    return kernel == Kernel::epanechnikov || kernel == Kernel::perlin ? 2 - 4 * fabsf(v) : kernel_weight(kernel, v);
}

struct Gate {
    Kernel kernel;
    float center, width;

    /// The v of a length.
    RESTIR_HD float place(float length) const { return (length - center) / width; }
    /// The same for a path that is known to pass, and that only rounding can have put outside.
    RESTIR_HD float place_within(float length) const {
        return clamp(place(length), support(kernel).low, support(kernel).high);
    }
    RESTIR_HD bool holds(float v) const { return v >= support(kernel).low && v < support(kernel).high; }
    /// w(v)/Δ, for v within the support.
    RESTIR_HD float response(float v) const { return kernel_weight(kernel, v) / width; }
    RESTIR_HD float response_at(float length) const { return holds(place(length)) ? response(place(length)) : 0; }
};

/// All that one pixel measures: a gate, a histogram's bins, or a gate and a wider one that only gathers candidates.
struct Gates {
    Gate first;
    int32_t bins;    ///< 0 for a gate
    float widening;  ///< of the wider gate; 1 if there is none

    RESTIR_HD int count() const { return bins > 0 ? bins : widening > 1 ? 2 : 1; }

    RESTIR_HD Gate operator[](int index) const {
        if (bins > 0) return {first.kernel, first.center + float(index) * first.width, first.width};
        return {first.kernel, first.center, index == 0 ? first.width : first.width * widening};
    }

    /// The lengths that any of them lets through.
    RESTIR_HD Interval range() const {
        const Interval v = support(first.kernel);
        const Gate last = (*this)[count() - 1];
        return {first.center + v.low * last.width, last.center + v.high * last.width};
    }

    /// Calls `visit(index, response)` for each gate that the length passes.
    template <class Visit>
    RESTIR_HD void each(float length, const Visit& visit) const {
        const float v = first.place(length);
        const bool box = first.kernel == Kernel::box;
        const int lowest = bins > 0 ? int(floorf(clamp(box ? v + 0.5F : v, -2.0F, float(bins)))) : 0;
        const int highest = min(bins > 0 && box ? lowest : lowest + 1, count() - 1);
        for (int index = max(lowest, 0); index <= highest; ++index) {
            // Bins share one v, so that rounding can neither drop a path between two nor count it twice.
            const float response = bins > 0 ? first.response(v - float(index)) : (*this)[index].response_at(length);
            if (response != 0) visit(index, response);
        }
    }

    RESTIR_HD bool pass(float length) const {
        bool any = false;
        each(length, [&](int /*index*/, float /*response*/) { any = true; });
        return any;
    }

    /// Draws a length for a path that cannot be shorter than `least`. The kernel must be bounded.
    RESTIR_HD float sample_length(float least, float u) const {
        if (!is_flat()) return first.center + first.width * sample_kernel(first.kernel, u);
        const Interval span = flat_span(least);
        return mix(span.low, span.high, u);
    }

    RESTIR_HD float length_pdf(float least, float length) const {
        if (!is_flat()) {
            const float v = first.place(length);
            return first.holds(v) ? kernel_pdf(first.kernel, v) / first.width : 0;
        }
        const Interval span = flat_span(least);
        return length >= span.low && length <= span.high && span.high > span.low ? 1 / (span.high - span.low) : 0;
    }

private:
    RESTIR_HD bool is_flat() const { return bins > 0 || first.kernel == Kernel::box; }

    RESTIR_HD Interval flat_span(float least) const {
        const Interval all = Gates{first, bins, 1}.range();
        return {max(all.low, least), all.high};
    }
};

}  // namespace restir::tof
