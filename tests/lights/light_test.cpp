#include <doctest/doctest.h>

#include <numeric>

#include "core/device/cpu/cpu_rays.h"
#include "integrators/direct/grid_layout.h"
#include "integrators/direct/light_proxy.h"
#include "tests/kit/chi_square.h"
#include "tests/kit/staged.h"

using namespace restir;

namespace {

Json random_vector(RandomStream& random, float size) {
    return {size * (2 * random.next() - 1), size * (2 * random.next() - 1), size * (2 * random.next() - 1)};
}

/// Lights of every finite kind, which move a long way between 0 s and 1 s, and a diffuse patch as instance 0.
std::string scattered_lights() {
    RandomStream random({5, 5}, 5);
    Json scene = {{"objects", {{{"type", "rectangle"}}}}, {"lights", Json::array()}};
    const char* const shapes[] = {"rectangle", "sphere", "disk", "cylinder", "box"};
    for (int i = 0; i < 30; ++i) {
        const Json position = {{"keys", {{0, random_vector(random, 6)}, {1, random_vector(random, 6)}}}};
        scene["objects"].push_back({{"type", shapes[i % 5]},
                                    {"position", position},
                                    {"rotation", random_vector(random, 180)},
                                    {"scale", {0.3, 0.6, 0.2}},
                                    {"emission", {{"radiance", 0.1 + random.next()}, {"two_sided", i % 7 == 0}}}});
        Json light = {{"type", i % 2 == 0 ? "point" : "spot"},
                      {"position", {{"keys", {{0, random_vector(random, 6)}, {1, random_vector(random, 6)}}}}},
                      {"intensity", random.next()},
                      {"size", i % 3 == 0 ? 0.4 : 0},
                      {"range", i % 4 == 0 ? 5 : 0}};
        if (i % 2 == 1) light.update({{"direction", random_vector(random, 1)}, {"outer_angle", 10 + 4 * i}});
        scene["lights"].push_back(light);
    }
    return scene.dump();
}

Vec3 random_position(RandomStream& random) { return sample_cap(random.pair(), 2) * (7 * random.next()); }

}  // namespace

TEST_CASE("points on a light follow their solid-angle density") {
    const char* const emitters[] = {
        R"("type": "mesh", "positions": [[-2, -1, 0], [2, -1, 0.5], [0, 2, 0]], "faces": [[0, 1, 2]])",
        R"("type": "sphere")",
        R"("type": "sphere", "scale": [1.5, 0.7, 0.9], "rotation": [20, 30, 0])",
        R"("type": "sphere", "radius": 3, "flipped": true)",
        R"("type": "disk", "scale": [2, 1, 1], "rotation": [20, 0, 0])",
        R"("type": "cylinder", "radius": 2, "height": 6, "flipped": true)",
    };
    for (const std::string emitter : emitters) {
        CAPTURE(emitter);
        kit::Staged staged(R"({"objects": [{"emission": 1, )" + emitter + "}]}");
        const SceneView& scene = staged.at(0);
        const Vec3 from = staged.local({0.3F, 0.2F, 1.5F});
        const auto sample = [&](RandomStream& random) -> std::optional<Vec3> {
            const LightConnection light = connect(scene, sample_light_point(scene, 0, {from}, random.pair()), {from});
            return is_black(light.radiance) ? std::nullopt : std::optional(light.direction);
        };
        const auto density = [&](Vec3 direction) {
            const Hit hit = CpuRays().closest(scene, {from, 0, direction, far_away});
            return hit.point.exists() ? connect(scene, light_at(scene, hit.point), {from}).solid_angle_pdf : 0;
        };
        CHECK(kit::sphere_p(sample, density) > kit::significance);
    }
}

TEST_CASE("a sky is sampled by its density, in both layouts, and mostly above a normal") {
    // The larger image has blocks of several cells, of which the last reach past its edges.
    for (const auto& [layout, width, height] : {std::tuple{SkyLayout::latitude_longitude, 8, 8},
                                                {SkyLayout::octahedral, 8, 8},
                                                {SkyLayout::latitude_longitude, 67, 37}}) {
        Scene scene;
        Bitmap image{width, height, 1, TexelType::uint8};
        for (int i = 0; i < width * height; ++i) image.bytes.push_back(uint8_t(i % 5 == 0 ? 0 : hash(i)));
        scene.images.push_back(std::make_shared<Bitmap>(image));
        Light& sky = scene.lights.emplace_back();
        sky.type = Light::Type::environment;
        sky.layout = layout;
        sky.texture = scene.add_texture({.image = 0});
        sky.orientation = Eigen::AngleAxisd(1, Vector(1, 2, 3).normalized()).matrix();
        kit::Staged staged(scene);
        const SceneView& view = staged.at(0);
        for (const Vec3 normal : {Vec3{}, normalize({3, -2, 1})}) {
            const Receiver receiver{{}, normal};
            const auto sample = [&](RandomStream& random) {
                return connect(view, sample_light_point(view, 0, receiver, random.pair()), receiver).direction;
            };
            const auto density = [&](Vec3 d) {
                return connect(view, {0, sky_coordinates(view.lights.skies[0], d)}, receiver).solid_angle_pdf;
            };
            CHECK(kit::sphere_p(sample, density) > kit::significance);

            RandomStream random({1, 2}, 3);
            int wasted = 0;
            for (int i = 0; i < 1000; ++i) wasted += dot(sample(random), normal) < 0 ? 1 : 0;
            CHECK(wasted < 100);
        }
    }
}

TEST_CASE("each light sampler chooses with the probability that it reports") {
    Json description = Json::parse(scattered_lights());
    description["lights"].push_back({{"type", "environment"}});
    description["lights"].push_back({{"type", "distant"}, {"irradiance", 7}, {"direction", {0, -1, 0}}});
    kit::Staged staged(description.dump());
    const LightSet& lights = staged.at(0.7).lights;
    RandomStream random({1, 1}, 1);
    for (const LightSampler sampler : {LightSampler::tree, LightSampler::power, LightSampler::uniform}) {
        for (const Receiver& receiver :
             {Receiver{random_position(random), {0, 1, 0}}, Receiver{random_position(random), {}, 1.5F}}) {
            constexpr int count = 100'000;
            std::vector<double> observed(lights.count());
            std::vector<double> expected;
            for (int32_t i = 0; i < int32_t(lights.count()); ++i)
                expected.push_back(count * light_probability(lights, sampler, receiver, i));
            double worst = 0;
            for (int i = 0; i < count; ++i) {
                const LightChoice choice = choose_light(lights, sampler, receiver, random.pair());
                if (choice.light == none) continue;
                ++observed[choice.light];
                worst = std::max(worst, std::abs(choice.probability * count / expected[choice.light] - 1));
            }
            CHECK(worst < 1e-3);
            CHECK(kit::chi_square_p(observed, expected) > kit::significance);
        }
    }
}

TEST_CASE("no bound hides a light that can give something, even after a refit") {
    kit::Staged staged(scattered_lights());
    RandomStream random({2, 2}, 2);
    int lit = 0;
    int hidden = 0;
    for (const double time : {0.0, 1.0}) {
        const SceneView& scene = staged.at(time);
        for (int i = 0; i < 40000; ++i) {
            const Vec3 normal = sample_cap(random.pair(), 2);
            LobeStorage lobes;
            const Vertex vertex =
                make_vertex(scene, {0, 0, {}}, {random_position(random), 0, normal, normal}, normal, {}, lobes);
            const Vec3 position = vertex.lit_position();
            const auto index = int32_t(random.bits() % scene.lights.count());
            const Vec2 u = random.pair();
            const LightConnection light = connect(scene, sample_light_point(scene, index, {position}, u), {position});
            if (is_black(light.radiance) || dot(light.direction, normal) < 1e-4F) continue;
            ++lit;
            const Ball cell{position + sample_cap(random.pair(), 2) * 0.99F, 1};
            const LightProxy proxy = make_proxy(scene, index, u);
            ProxyBlock block{};
            block.set(0, proxy, {});
            hidden += light_probability(scene.lights, LightSampler::tree, receiver_of(vertex), index) > 0 ? 0 : 1;
            hidden +=
                light_probability(scene.lights, LightSampler::tree, {cell.center, {}, cell.radius}, index) > 0 ? 0 : 1;
            hidden += SurfaceProxy(vertex).rate(block, 0) > 0 ? 0 : 1;
            hidden += rate_for_volume(proxy, cell.center, cell.radius) > 0 ? 0 : 1;
        }
    }
    CHECK(lit > 10000);
    CHECK(hidden == 0);
}

TEST_CASE("a grid cell reaches the points that look it up") {
    const GridLayout layouts[] = {{GridLayout::Type::uniform, splat(-8), 8, 8, 8, 2, 0, 1},
                                  {GridLayout::Type::shells, {1, 0, 0}, 8, 48, 40, 0.01F, pi / 16, 0.5F}};
    RandomStream random({3, 3}, 3);
    for (const GridLayout& layout : layouts) {
        int reached = 0;
        for (int i = 0; i < 10000; ++i) {
            const Vec3 position = random_position(random);
            const int32_t cell = layout.jittered_cell(position, {random.next(), random.next(), random.next()});
            if (cell != none && length(position - layout.reach(cell).center) <= layout.reach(cell).radius) ++reached;
        }
        CHECK(reached > 9990);
    }
}
