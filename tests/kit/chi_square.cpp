#include "tests/kit/chi_square.h"

#include <numeric>

#include "core/math/warp.h"

namespace restir::kit {

double chi_square_p(const std::vector<double>& observed, const std::vector<double>& expected) {
    double statistic = 0;
    double cells = 0;
    double pooled_observed = 0;
    double pooled_expected = 10;
    for (size_t i = 0; i < observed.size(); ++i) {
        if (expected[i] < 10) {
            pooled_observed += observed[i];
            pooled_expected += expected[i];
        } else {
            statistic += std::pow(observed[i] - expected[i], 2) / expected[i];
            ++cells;
        }
    }
    // The pool starts with 10 on both sides, so that it is a valid cell even if nothing falls into it.
    statistic += std::pow(pooled_observed + 10 - pooled_expected, 2) / pooled_expected;
    // Wilson and Hilferty: the cube root of the statistic is nearly normal.
    const double variance = 2 / (9 * std::max(cells, 1.0));
    const double z = (std::cbrt(statistic / std::max(cells, 1.0)) - 1 + variance) / std::sqrt(variance);
    return std::isfinite(z) ? 0.5 * std::erfc(z / std::sqrt(2.0)) : 0;
}

double square_p(const std::function<std::optional<Vec2>(RandomStream&)>& sample,
                const std::function<double(Vec2)>& density) {
    constexpr int side = 16;
    constexpr int nodes = 987;  // a Fibonacci lattice in each cell
    constexpr int samples = 100'000;
    std::vector<double> observed(side * side + 1);
    std::vector<double> expected(observed.size());
    RandomStream random({2027, 1}, 0);
    for (int i = 0; i < samples; ++i) {
        const std::optional<Vec2> p = sample(random);
        ++observed[p ? clamp(int(p->y * side), 0, side - 1) * side + clamp(int(p->x * side), 0, side - 1)
                     : side * side];
    }
    for (int cell = 0; cell < side * side; ++cell) {
        const int column = cell % side;
        const int row = cell / side;
        for (int i = 0; i < nodes; ++i) {
            const Vec2 p{float(column) + (float(i) + 0.5F) / nodes,
                         float(row) + (float(i * 610 % nodes) + 0.5F) / nodes};
            expected[cell] += density(p * (1.0F / side)) * samples / (nodes * side * side);
        }
    }
    // The failures' cell inherits the error of the whole quadrature, so it is padded like the pool.
    constexpr double padding = 0.1 * samples;
    expected.back() = samples - std::reduce(expected.begin(), expected.end()) + padding;
    observed.back() += padding;
    return chi_square_p(observed, expected);
}

double sphere_p(const std::function<std::optional<Vec3>(RandomStream&)>& sample,
                const std::function<double(Vec3)>& density, const Frame& frame) {
    return square_p(
        [&](RandomStream& random) -> std::optional<Vec2> {
            const std::optional<Vec3> direction = sample(random);
            if (!direction) return {};
            const Vec3 d = frame.to_local(*direction);
            return Vec2{turns(d.y, d.x), acosf(clamp(d.z, -1.0F, 1.0F)) * inv_pi};
        },
        [&](Vec2 p) {
            const float sine = sinf(pi * p.y);
            return 2 * pi * pi * sine *
                   density(frame.to_world({sine * cosf(2 * pi * p.x), sine * sinf(2 * pi * p.x), cosf(pi * p.y)}));
        });
}

}  // namespace restir::kit
