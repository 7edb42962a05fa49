// Gates, the ellipsoid's density and the length-preserving shift, against closed forms and sums in doubles.
#include <doctest/doctest.h>

#include <vector>

#include "integrators/time_of_flight/gate.h"
#include "integrators/time_of_flight/newton.h"

namespace restir::tof {
namespace {

constexpr NewtonOptions checked{10, true};
constexpr Vec3 source_a{0, 0, 1}, target_a{0.1F, 0.05F, 1}, common_y{1, 0, 0.5F};

PlaneChart floor_chart(Vec2 x, Ends ends) { return {{x.x, x.y, 0}, {1, 0, 0}, {0, 1, 0}, ends}; }
doctest::Approx near(double value, double share = 2e-5) { return doctest::Approx(value).epsilon(share).scale(0); }

TEST_CASE("every bounded kernel has unit integral, and is sampled with the density that it states") {
    for (int index = 0; is_bounded(Kernel(index)); ++index) {
        const auto kernel = Kernel(index);
        const Interval span = support(kernel);
        constexpr int steps = 20000;
        const double step = double(span.high - span.low) / steps;
        double integral = 0, cdf = 0;
        for (int i = 0; i < steps; ++i) {
            const auto v = float(span.low + (i + 0.5) * step);
            integral += kernel_weight(kernel, v) * step;
            cdf += kernel_pdf(kernel, v) * step;
            if (i % 4000 == 1999) CHECK(std::abs(sample_kernel(kernel, float(cdf)) - (v + step / 2)) < 1e-3);
        }
        CHECK(integral == near(1, 1e-4));
    }
}

TEST_CASE("T5: with both ends in one place, x moves straight out") {
    const PlaneChart chart = floor_chart({1, 0}, {source_a, source_a});
    const float wanted = 2 * sqrtf(2) + 0.2F;
    for (const Move& move : {slide(chart, chart, wanted, checked), slide_radially(chart, chart, wanted)}) {
        CHECK(move.end.position.x == near(1.1370324));
        CHECK(std::abs(move.end.position.y) < 1e-6);
        CHECK(move.jacobian == near(1.0707107));
    }
}

TEST_CASE("T5: the general shift, and shrinking") {
    struct Row {
        float scale, offset;
        Vec2 end;
        double jacobian;
    };
    const PlaneChart source = floor_chart({0.3F, 0.8F}, {source_a, common_y});
    const PlaneChart target = floor_chart({0.3F, 0.8F}, {target_a, common_y});
    REQUIRE(source.at({}).length == near(2.4900287));
    for (const Row& row :
         {Row{1, 0, {0.2891715F, 0.8346355F}, 1.0111549}, Row{1, 0.05F, {0.2785386F, 0.8689986F}, 1.0271205},
          Row{0.1F, 2.16F, {0.3071251F, 0.7774241F}, 0.0985666}}) {
        const Move move = slide(source, target, row.scale * source.at({}).length + row.offset, checked);
        CHECK(move.end.position.x == near(row.end.x));
        CHECK(move.end.position.y == near(row.end.y));
        CHECK(row.scale * move.jacobian == near(row.jacobian));
    }
}

TEST_CASE("T7: a shift's reverse returns, with the inverse of a Jacobian that finite differences confirm") {
    for (const bool radial : {false, true}) {
        const auto shift = [&](Vec2 x, Ends from, Ends to, float change) {
            const PlaneChart source = floor_chart(x, from), target = floor_chart(x, to);
            const float wanted = source.at({}).length + change;
            return radial ? slide_radially(source, target, wanted) : slide(source, target, wanted, checked);
        };
        RandomStream random({7, 0}, 0);
        const auto around = [&](float reach) {
            const Vec2 u = random.pair();
            return Vec3{2 * u.x - 1, 2 * u.y - 1, 2 * random.next() - 1} * reach;
        };
        constexpr int trials = 20000;
        int moved = 0, returned = 0, confirmed = 0;
        for (int i = 0; i < trials; ++i) {
            const Ends from{around(0.7F) + Vec3{0, 0, 1}, around(0.7F) + Vec3{0, 0, 1}};
            const Ends to{from.a + around(0.05F), from.y};
            const Vec3 place = around(1.5F);
            const Vec2 x{place.x, place.y};
            const float change = place.z / 30;
            const Move move = shift(x, from, to, change);
            if (!move.exists()) continue;
            ++moved;
            const Move back = shift(x + move.offset, to, from, -change);
            returned += back.exists() && length(back.end.position - Vec3{x.x, x.y, 0}) < 1e-3F &&
                        std::abs(back.jacobian * move.jacobian - 1) < 5e-3F;
            const auto slope = [&](Vec2 step) {
                return shift(x + step, from, to, change).end.position - shift(x - step, from, to, change).end.position;
            };
            constexpr float step = 0.01F;
            confirmed +=
                std::abs(cross(slope({step, 0}), slope({0, step})).z / square(2 * step) / move.jacobian - 1) < 0.01F;
        }
        CHECK(moved > 0.9 * trials);
        CHECK(returned > 0.999 * moved);
        CHECK(confirmed > 0.97 * moved);  // a difference may straddle the edge of the shift's domain
    }
}

TEST_CASE("T6: the mean of 1/density is the area between two level curves, however the plane is cut") {
    for (const int cuts : {1, 9}) {
        std::vector<TriangleEdges> triangles;
        const float side = 5.0F / float(cuts);
        for (int i = 0; i < cuts * cuts; ++i) {
            const int row = i / cuts;
            const Vec3 corner{-1.1F + side * float(i % cuts), -3.2F + side * float(row), 0};
            triangles.push_back({corner, {side, 0, 0}, {side, side, 0}});
            triangles.push_back({corner, {0, side, 0}, {side, side, 0}});
        }
        constexpr int samples = 4096;
        double area = 0;
        for (int i = 0; i < samples; ++i) {
            const Vec2 u = SobolBlock({3, uint32_t(i)}, 0).pair(0);
            const Spheroid spheroid{source_a, common_y, mix(2.2F, 2.4F, u.x)};
            for (const TriangleEdges& triangle : triangles) {
                const Arcs arcs(spheroid, triangle);
                if (!(arcs.angle() > 0)) continue;
                const Vec3 q = arcs.sample(u.y);
                const Vec2 uv = plane_coordinates(q - triangle.corner, triangle.first, triangle.second);
                REQUIRE(std::abs(length(q - source_a) + length(q - common_y) - spheroid.r) < 1e-5F);
                REQUIRE(min(min(uv.x, uv.y), 1 - uv.x - uv.y) > -1e-4F);
                area += 0.2 / arcs.area_density(q) / samples;
            }
        }
        CHECK(area == near(0.743953, 2e-4));
    }
}

}  // namespace
}  // namespace restir::tof
