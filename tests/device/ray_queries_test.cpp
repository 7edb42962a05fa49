// Our own ray queries against Embree's: the GPU's hierarchy, built and traversed on the host, and the CPU's short list.
#include <doctest/doctest.h>

#include "core/device/cpu/cpu_device.h"
#include "core/device/cpu/cpu_rays.h"
#include "core/device/cpu/embree_geometry.h"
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

/// However small the scene.
class EmbreeHost final : public CpuDevice {
public:
    EmbreeHost() : CpuDevice(1) {}
    std::unique_ptr<Geometry> build(GeometryInput input) override { return build_embree_geometry(std::move(input)); }
};

template <class Host>
kit::Staged staged_on(const Json& description) {
    return kit::Staged(scene_from_json(description, {"test"}), std::make_shared<Host>());
}

kit::Staged listed(const Json& description) { return kit::Staged(description.dump()); }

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

/// A box with objects of every type within `spread`. Half of them move, and a third are see-through.
Json clutter(int count, const Json& mesh, float spread) {
    RandomStream random({9, 9}, 9);
    const auto vector = [&](float size) {
        return Json{size * (random.next() - 0.5F), size * (random.next() - 0.5F), size * (random.next() - 0.5F)};
    };
    Json description = {{"camera", {{"position", {0, 0, 0}}}},
                        {"meshes", {{"solid", mesh}}},
                        {"objects", {{{"type", "box"}, {"size", 30}}}}};
    const char* const types[] = {"mesh", "sphere", "disk", "cylinder", "rectangle"};
    for (int i = 0; i < count; ++i) {
        Json object = {{"type", types[i % 5]},
                       {"position", vector(spread)},
                       {"rotation", vector(360)},
                       {"scale", {1, 0.5, 1.5}},
                       {"material", {{"opacity", i % 3 == 0 ? 0.5 : 1}}}};
        if (i % 5 == 0) object["mesh"] = "solid";
        if (i % 2 == 0) object["position"] = {{"keys", {{0, vector(spread)}, {1, vector(spread)}}}};
        description["objects"].push_back(object);
    }
    return description;
}

template <class Rays>
void check_against_embree(const SceneView& ours, const SceneView& theirs, float reach) {
    RandomStream random({3, 3}, 3);
    int disagreements = 0;
    int objects_hit = 0;
    for (int i = 0; i < 20000; ++i) {
        const Vec3 direction = i % 100 == 0 ? Vec3{0, i % 200 == 0 ? 1.0F : -1.0F, 0} : sample_cap(random.pair(), 2);
        const Ray ray{sample_cap(random.pair(), 2) * (reach * random.next()), 0.1F, direction,
                      i % 2 == 0 ? far_away : 0.7F * reach};
        const RayMask mask = i % 3 == 0 ? see_through_surfaces : all_surfaces;
        const Hit expected = embree_closest(theirs, ray, mask);
        const Hit found = Rays().closest(ours, ray, mask);
        bool same = found.point.instance == expected.point.instance &&
                    Rays().occluded(ours, ray) == embree_occluded(theirs, ray);
        if (same && found.point.exists()) {
            same =
                found.point.primitive == expected.point.primitive && fabsf(found.t - expected.t) < 1e-3F &&
                fabsf(found.point.uv.x - expected.point.uv.x) + fabsf(found.point.uv.y - expected.point.uv.y) < 1e-2F;
        }
        disagreements += same ? 0 : 1;
        objects_hit += found.point.instance > 0 ? 1 : 0;
    }
    CHECK(objects_hit > 3000);
    CHECK(disagreements <= 1);  // a ray may graze an edge
}

Json around_camera(Json mesh) {
    mesh["type"] = "mesh";
    return {{"camera", {{"position", {0, 0, 0}}}}, {"objects", {mesh}}};
}

/// Of rays from within a closed mesh, to its vertices and to `steps` points of each edge.
template <class Rays>
int leaks(kit::Staged staged, int steps) {
    const SceneView& view = staged.at(0);
    const Mesh& mesh = *staged.stage->scene->meshes[0];
    RandomStream random({5, 5}, 5);
    int count = 0;
    for (const auto& corners : mesh.triangles) {
        for (int step = 0; step < 2 * steps; ++step) {
            const Vec3 origin = sample_cap(random.pair(), 2) * 0.05F;
            const Vec3 target =
                mix(mesh.positions[corners[0]], mesh.positions[corners[1]], step % 2 == 0 ? 0 : random.next());
            count += Rays().closest(view, {origin, 0, normalize(target - origin), far_away}).point.exists() ? 0 : 1;
        }
    }
    return count;
}

}  // namespace

TEST_CASE("the wide BVH finds what Embree finds, as objects move") {
    const Json description = clutter(120, ball(20), 16);
    kit::Staged embree = staged_on<EmbreeHost>(description), wide = staged_on<WideHost>(description);
    for (const double time : {0.0, 0.6}) check_against_embree<WideRays>(wide.at(time), embree.at(time), 9);
}

TEST_CASE("a short list finds what Embree finds, as objects move") {
    const Json tetrahedron = Json::parse(R"({"positions": [[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]],
                                             "faces": [[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]]})");
    const Json description = clutter(20, tetrahedron, 5);
    kit::Staged embree = staged_on<EmbreeHost>(description), list = listed(description);
    for (const double time : {0.0, 0.6}) {
        REQUIRE(ShortList::of(list.at(time)) != nullptr);
        check_against_embree<CpuRays>(list.at(time), embree.at(time), 3);
    }
}

TEST_CASE("no ray slips through a vertex or an edge") {
    CHECK(leaks<WideRays>(staged_on<WideHost>(around_camera(ball(40))), 1) == 0);
    REQUIRE(ShortList::of(listed(around_camera(ball(4))).at(0)) != nullptr);
    CHECK(leaks<CpuRays>(listed(around_camera(ball(4))), 200) == 0);
}

TEST_CASE("an empty scene, and one triangle") {
    const Ray ray{{0.2F, 0.2F, 1}, 0, {0, 0, -1}, far_away};
    CHECK_FALSE(WideRays().closest(staged_on<WideHost>(Json::object()).at(0), ray).point.exists());
    CHECK_FALSE(CpuRays().closest(listed(Json::object()).at(0), ray).point.exists());
    const Json one = around_camera({{"positions", {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}}, {"faces", {{0, 1, 2}}}});
    CHECK(WideRays().closest(staged_on<WideHost>(one).at(0), ray).t == doctest::Approx(1));
    CHECK(CpuRays().closest(listed(one).at(0), ray).t == doctest::Approx(1));
}

TEST_CASE("a short list does not take a speck for its whole plane") {
    for (const double scale : {3e-7, 1e-7, 3e-8, 0.0}) {
        const Json speck = {
            {"type", "box"}, {"scale", scale}, {"position", {0.3, 0.2, -1}}, {"rotation", {20, 30, 40}}};
        kit::Staged staged = listed({{"camera", {{"position", {0, 0, 0}}}}, {"objects", {speck}}});
        const SceneView& view = staged.at(0);
        RandomStream random({7, 7}, 7);
        int hits = 0;
        for (int i = 0; i < 2000; ++i)
            hits += CpuRays().occluded(view, {staged.local({}), 0, sample_cap(random.pair(), 2), far_away}) ? 1 : 0;
        CHECK(hits == 0);
    }
}
