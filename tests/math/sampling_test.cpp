#include <doctest/doctest.h>

#include <map>
#include <numbers>
#include <set>

#include "core/math/cdf.h"
#include "core/scene/flat_camera.h"
#include "tests/kit/chi_square.h"

using namespace restir;
using kit::significance;

TEST_CASE("the chi-square test rejects a density that is slightly wrong") {
    const auto sample = [](RandomStream& random) { return sample_cosine_hemisphere(random.pair()); };
    CHECK(kit::sphere_p(sample, [](Vec3 d) { return max(d.z, 0.0F) * inv_pi; }) > significance);
    CHECK(kit::sphere_p(sample, [](Vec3 d) { return powf(max(d.z, 0.0F), 1.1F) * 1.05F * inv_pi; }) < significance);
    CHECK(kit::sphere_p(sample, [](Vec3 d) { return max(d.z, 0.0F) * inv_pi * 0.97F; }) < significance);
}

TEST_CASE("warps follow their densities") {
    const auto centered = [](Vec2 p) { return p * 0.5F + Vec2{0.5F, 0.5F}; };
    CHECK(kit::square_p([&](RandomStream& r) { return centered(sample_disk(r.pair()).point()); },
                        [](Vec2 p) { return square(p.x - 0.5F) + square(p.y - 0.5F) < 0.25F ? 4 * inv_pi : 0; }) >
          significance);
    CHECK(kit::square_p([](RandomStream& r) { return sample_triangle(r.pair()); },
                        [](Vec2 p) { return p.x + p.y < 1 ? 2 : 0; }) > significance);
    CHECK(kit::sphere_p([](RandomStream& r) { return sample_cap(r.pair(), 1.3F); },
                        [](Vec3 d) { return d.z > -0.3F ? 1 / (2.6 * pi) : 0; }) > significance);
    CHECK(kit::sphere_p([](RandomStream& r) { return square_to_sphere(r.pair()); },
                        [](Vec3) { return 0.25 * inv_pi; }) > significance);
}

TEST_CASE("maps of the sphere invert") {
    RandomStream random({1, 2}, 3);
    float worst = 0;
    for (int i = 0; i < 10000; ++i) {
        const Vec3 d = sample_cap(random.pair(), 2);
        worst = max(worst, max(length(unfold_direction(fold_direction(d)) - d),
                               length(square_to_sphere(sphere_to_square(d)) - d)));
    }
    CHECK(worst < 2e-6F);
}

TEST_CASE("a step distribution never picks an empty bin") {
    const std::vector<double> weights{0, 3, 0, 0, 1, 4, 0, 0};
    std::vector<float> cdf(9);
    CHECK(fill_cdf(weights, cdf.data()) == 8);
    const StepDistribution steps{cdf.data(), 8};
    CHECK(steps.sample_bin(0) == 1);
    CHECK(steps.sample_bin(one_below) == 5);
    const auto sample = [&](RandomStream& random) {
        Vec2 u = random.pair();
        const int bin = steps.sample(u.x);
        return Vec2{point_in_bin(bin, 8, u.x), u.y};
    };
    CHECK(kit::square_p(sample, [&](Vec2 p) { return weights[bin_at(p.x, 8)]; }) > significance);
}

TEST_CASE("pixel filters follow their shapes") {
    const auto p_of = [](const char* name, const std::function<double(double)>& shape) {
        const Filter filter = Filter::named(name);
        const std::vector<float> table = filter_table(filter);
        const FilterView view{filter.type, filter.radius, table.empty() ? nullptr : table.data()};
        double area = 0;
        for (int i = 0; i < 1000; ++i) area += shape((i + 0.5) / 1000) / 1000;
        return kit::square_p(
            [&](RandomStream& r) {
                return Vec2{0.5F + 0.5F * view.sample(r.next(), 0).offset,
                            0.5F + 0.5F * view.sample(r.next(), 1).offset};
            },
            [&](Vec2 p) { return shape(fabsf(2 * p.x - 1)) * shape(fabsf(2 * p.y - 1)) / (area * area); });
    };
    CHECK(p_of("box", [](double) { return 1.0; }) > significance);
    CHECK(p_of("tent", [](double x) { return 1 - x; }) > significance);
    CHECK(p_of("gaussian", [](double x) { return std::exp(-4.5 * x * x) - std::exp(-4.5); }) > significance);
}

TEST_CASE("angles in turns match the library's") {
    for (int i = 0; i < 10000; ++i) {
        const float angle = float(i) / 10000;
        const double exact[] = {std::cos(2 * std::numbers::pi * angle), std::sin(2 * std::numbers::pi * angle)};
        CHECK(std::hypot(on_circle(angle).x - exact[0], on_circle(angle).y - exact[1]) < 3e-7);
        CHECK(std::abs(turns(float(3 * exact[1]), float(3 * exact[0])) - angle) < 1.5e-7);
    }
    CHECK(turns(0, 0) == 0);
}

TEST_CASE("each Sobol pair is a (0, 2)-sequence") {
    for (int pair = 0; pair < 2; ++pair) {
        for (int columns = 1; columns <= 64; columns *= 2) {
            std::set<int> cells;
            for (uint32_t index = 128; index < 192; ++index) {
                const Vec2 p = SobolBlock({0xbeef, index}, 3).pair(pair);
                cells.insert(int(p.y * 64 / float(columns)) * columns + int(p.x * float(columns)));
            }
            CHECK(cells.size() == 64);
        }
    }
}

TEST_CASE("a Sobol pair and its third number are a (1, 3)-sequence") {
    for (const uint32_t first : {0U, 256U, 0xfedc'ba00U}) {
        for (int x_bits = 0; x_bits <= 7; ++x_bits) {
            for (int y_bits = 0; x_bits + y_bits <= 7; ++y_bits) {
                const auto cell = [](float u, int bits) { return int(u * float(1 << bits)); };
                std::map<std::array<int, 3>, int> counts;
                for (uint32_t index = first; index < first + 256; ++index) {
                    const SobolBlock numbers({0xbeef, index}, 3);
                    ++counts[{cell(numbers.pair(1).x, x_bits), cell(numbers.pair(1).y, y_bits),
                              cell(numbers.third(1), 7 - x_bits - y_bits)}];
                }
                CHECK(std::ranges::all_of(counts, [](const auto& entry) { return entry.second == 2; }));
            }
        }
    }
}

TEST_CASE("over scrambles, any two Sobol dimensions are uniform and independent") {
    for (int first = 0; first < 8; ++first) {
        const auto sample = [&](RandomStream& random) {
            const SampleKey key{random.bits(), 5};
            return Vec2{SobolBlock(key, 1).values[first],
                        SobolBlock(key, first < 6 ? 1 : 2).values[(first + 1 + first % 2) % 8]};
        };
        CHECK(kit::square_p(sample, [](Vec2) { return 1; }) > significance);
    }
}
