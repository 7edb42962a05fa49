// The GPU's hierarchy, built and traversed on the host, against Embree.
#include <doctest/doctest.h>

#include "core/device/cpu/cpu_device.h"
#include "core/device/cpu/embree_rays.h"
#include "core/device/wide_bvh/geometry.h"
#include "core/device/wide_bvh/traversal.h"
#include "tests/kit/staged.h"

using namespace restir;

namespace {

class WideHost final : public CpuDevice {
public:
    WideHost() : CpuDevice(1) {}
    std::unique_ptr<Geometry> build(GeometryInput input) override { return build_wide_geometry(*this, input); }
};

struct WideScene {
    Timeline timeline;

    explicit WideScene(const Scene& scene)
        : timeline(std::make_shared<Stage>(std::make_shared<const Scene>(scene), std::make_shared<WideHost>()),
                   {8, 8}) {}

    const SceneView& at(double time) {
        timeline.move_to(time);
        return timeline.now();
    }
};

/// A closed, bumpy ball around the origin.
Json ball(int rings) {
    Json mesh = {{"positions", {{0, 0, 1}, {0, 0, -1}}}, {"faces", Json::array()}};
    const auto vertex = [&](int ring, int i) {
        return ring == 0 ? 0 : ring == rings ? 1 : 2 + (ring - 1) * rings + i % rings;
    };
    for (int ring = 0; ring < rings; ++ring) {
        for (int i = 0; i < rings; ++i) {
            const double radius = 1 + 0.1 * std::sin(3.0 * i + ring);
            const double polar = pi * ring / rings;
            const double turn = 2 * pi * i / rings;
            if (ring > 0)
                mesh["positions"].push_back({radius * std::sin(polar) * std::cos(turn),
                                             radius * std::sin(polar) * std::sin(turn), std::cos(polar)});
            mesh["faces"].push_back(
                {vertex(ring, i), vertex(ring + 1, i), vertex(ring + 1, i + 1), vertex(ring, i + 1)});
        }
    }
    return mesh;
}

}  // namespace

TEST_CASE("the wide BVH finds what Embree finds, as objects move") {
    RandomStream random({9, 9}, 9);
    const auto vector = [&](float size) {
        return Json{size * (random.next() - 0.5F), size * (random.next() - 0.5F), size * (random.next() - 0.5F)};
    };
    Json description = {{"meshes", {{"ball", ball(20)}}}, {"objects", {{{"type", "box"}, {"size", 30}}}}};
    const char* const types[] = {"mesh", "sphere", "disk", "cylinder", "rectangle"};
    for (int i = 0; i < 120; ++i) {
        Json object = {{"type", types[i % 5]},
                       {"position", vector(16)},
                       {"rotation", vector(360)},
                       {"scale", {1, 0.5, 1.5}},
                       {"material", {{"opacity", i % 3 == 0 ? 0.5 : 1}}}};
        if (i % 5 == 0) object["mesh"] = "ball";
        if (i % 2 == 0) object["position"] = {{"keys", {{0, vector(16)}, {1, vector(16)}}}};
        description["objects"].push_back(object);
    }
    const Scene scene = scene_from_json(description, {"test"});
    kit::Staged embree(scene);
    WideScene wide(scene);
    for (const double time : {0.0, 0.6}) {
        const SceneView& theirs = embree.at(time);
        const SceneView& ours = wide.at(time);
        int disagreements = 0;
        int objects_hit = 0;
        for (int i = 0; i < 20000; ++i) {
            const Vec3 direction =
                i % 100 == 0 ? Vec3{0, i % 200 == 0 ? 1.0F : -1.0F, 0} : sample_cap(random.pair(), 2);
            const Ray ray{embree.local(sample_cap(random.pair(), 2) * (9 * random.next())), 0.1F, direction,
                          i % 2 == 0 ? far_away : 6};
            const RayMask mask = i % 3 == 0 ? see_through_surfaces : all_surfaces;
            const Hit expected = EmbreeRays().closest(theirs, ray, mask);
            const Hit found = WideRays().closest(ours, ray, mask);
            bool same = found.point.instance == expected.point.instance &&
                        WideRays().occluded(ours, ray) == EmbreeRays().occluded(theirs, ray);
            if (same && found.point.exists()) {
                same = found.point.primitive == expected.point.primitive && fabsf(found.t - expected.t) < 1e-3F &&
                       fabsf(found.point.uv.x - expected.point.uv.x) + fabsf(found.point.uv.y - expected.point.uv.y) <
                           1e-2F;
            }
            disagreements += same ? 0 : 1;
            objects_hit += found.point.instance > 0 ? 1 : 0;
        }
        CHECK(objects_hit > 3000);
        CHECK(disagreements <= 1);  // a ray may graze an edge
    }
}

TEST_CASE("no ray slips through a vertex or an edge of the wide BVH") {
    Json object = ball(40);
    object["type"] = "mesh";
    const Scene scene = scene_from_json({{"camera", {{"position", {0, 0, 0}}}}, {"objects", {object}}}, {"test"});
    WideScene wide(scene);
    const SceneView& view = wide.at(0);
    const Mesh& mesh = *scene.meshes[0];
    int leaks = 0;
    for (const auto& corners : mesh.triangles) {
        for (const float along : {0.0F, 0.37F}) {
            const Vec3 origin{0.013F, -0.021F, 0.034F};
            const Vec3 target = mix(mesh.positions[corners[0]], mesh.positions[corners[1]], along);
            leaks += WideRays().closest(view, {origin, 0, normalize(target - origin), far_away}).point.exists() ? 0 : 1;
        }
    }
    CHECK(leaks == 0);
}

TEST_CASE("the wide BVH of an empty scene, and of one triangle") {
    const Ray ray{{0.2F, 0.2F, 1}, 0, {0, 0, -1}, far_away};
    CHECK_FALSE(WideRays().closest(WideScene(Scene{}).at(0), ray).point.exists());
    const Json one = Json::parse(R"({"camera": {"position": [0, 0, 0]},
        "objects": [{"type": "mesh", "positions": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "faces": [[0, 1, 2]]}]})");
    CHECK(WideRays().closest(WideScene(scene_from_json(one, {"test"})).at(0), ray).t == doctest::Approx(1));
}
