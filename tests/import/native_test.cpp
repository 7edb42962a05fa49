#include "core/import/json_reader.h"
#include "tests/import/scratch_folder.h"

using namespace restir;
using namespace restir::scratch;

namespace {

const JsonPlace place{"s.json"};

Scene load_native(std::string_view text) { return scene_from_json(parse_json(text, "s.json"), place); }

Vec3 world_point(const Scene& scene, size_t index, const Vector& point, double time = 0) {
    const Instance& instance = scene.instances[index];
    return to_vec3(scene.node_to_world(instance.node, time) * instance.transform * point);
}

}  // namespace

TEST_CASE("native shapes have their stated sizes and poses") {
    const Scene scene = load_native(R"({"objects": [
        {"type": "rectangle", "size": [4, 2], "facing": [0, 1, 0], "position": [0, 3, 0]},
        {"type": "cylinder", "radius": 2, "height": 6},
        {"type": "group", "name": "g", "scale": 2, "rotation": [90, 0, 90], "children": [{"type": "box", "position": [0, 1, 0]}]},
        {"type": "rectangle", "parent": "g", "matrix": [[1, 0, 0, 5], [0, 1, 0, 0], [0, 0, 1, 0]]}]})");
    check_near(world_point(scene, 0, {0.5, 0.5, 0}), {2, 3, -1});
    check_near(world_point(scene, 1, {1, 0, 0}), {2, 0, -3});
    check_near(world_point(scene, 2, {0, 0, 0}), {0, 0, 2});
    check_near(world_point(scene, 3, {0, 0, 0}), {0, 10, 0});
    CHECK(scene.meshes.size() == 2);
    const Mesh& box = *scene.meshes[scene.instances[2].mesh];
    for (const auto& [a, b, c] : box.triangles) {
        CHECK(dot(cross(box.positions[b] - box.positions[a], box.positions[c] - box.positions[a]), box.positions[a]) ==
              0.5F);
    }
    CHECK(scene.notes == std::vector<std::string>{"no camera: framed automatically"});
    CHECK(scene.lights.empty());
}

TEST_CASE("native keys spin past half a turn, and cubic ones do not overshoot") {
    const Scene scene = load_native(R"({"objects": [
        {"type": "sphere", "rotation": {"keys": [[0, [0, 0, 0]], [8, [0, 0, 720]]]}},
        {"type": "sphere", "rotation": {"axis": [0, 0, 2], "angle": {"keys": [[0, 0], [4, -360]]}},
         "emission": {"keys": [[0, 9], [1, 0], [2, 0], [3, 9]], "interpolation": "cubic"}}]})");
    check_near(world_point(scene, 0, {1, 0, 0}, 3), {0, -1, 0});
    check_near(world_point(scene, 1, {1, 0, 0}, 3), {0, 1, 0});
    CHECK(scene.instances[1].emission.scale.at(1.5).x() == 0);
    CHECK(scene.instances[1].emission.scale.at(0.5).x() == doctest::Approx(4.5));
}

TEST_CASE("native materials name one another, and dielectrics are nested") {
    const Scene scene = load_native(R"({
        "textures": {"tiles": {"type": "checkerboard", "a": [1, 0, 0], "uv_scale": [2, 3], "scale": 0.5}},
        "materials": {"a": {"type": "mix", "first": "z", "second": {"color": "tiles"}, "amount": 0.25},
                      "z": {"type": "dielectric", "ior": 1.33, "absorption": [1, 2, 3], "priority": 2, "alpha": 0.1}},
        "objects": [{"type": "sphere", "material": "a"}, {"type": "sphere", "material": {"type": "dielectric", "nested": false}}]})");
    const Material& mixed = material_of(scene, 0);
    CHECK(mixed.amount.value.x == 0.25F);
    CHECK(scene.material_names[mixed.first] == "z");
    CHECK(scene.materials[mixed.first].roughness_scale == RoughnessScale::alpha);
    const Param tiles = scene.materials[mixed.second].color;
    CHECK(tiles.value == splat(0.5F));
    CHECK(scene.textures[tiles.texture].map({1, 1}).y == 3);
    const Medium& water = scene.media[scene.instances[0].inside];
    CHECK((water.nested && water.priority == 2 && water.ior == 1.33F && water.absorption == Rgb{1, 2, 3}));
    CHECK(scene.instances[1].inside == none);
}

TEST_CASE("lights are added, replaced by name, and described as they were given") {
    Scene scene = load_native(R"({"objects": [{"type": "box", "name": "crate", "emission": 1}], "lights": [
        {"type": "point", "parent": "camera", "size": 0.5, "range": 9, "intensity": {"keys": [[0, 1], [2, [3, 5, 7]]]}},
        {"type": "spot", "name": "s", "parent": "crate", "position": [0, 2, 0], "target": [0, 0, 0], "outer_angle": 12},
        {"type": "distant", "direction": [0, -1, 0], "irradiance": 2}, {"type": "environment"}]})");
    CHECK(scene.lights[0].node == Light::on_camera);
    CHECK(scene.lights[0].strength.at(1) == Vector(2, 3, 4));
    CHECK(scene.lights[1].node == scene.instances[0].node);
    CHECK(scene.lights[1].direction.value == Vector(0, -2, 0));
    for (size_t i = 0; i < 4; ++i) {
        const Json described = light_to_json(scene, scene.lights[i]);
        const uint64_t revision = scene.lights_revision;
        set_light(scene, described, place);
        CHECK(light_to_json(scene, scene.lights[i]) == described);
        CHECK(scene.lights_revision > revision);
    }
    REQUIRE(scene.lights.size() == 4);
    scene.lights.erase(scene.lights.begin());
    set_light(scene, {{"type", "point"}}, place);
    CHECK(scene.lights.back().name == "light_3");
    remove_lights(scene);
    CHECK(scene.lights.empty());
    CHECK(is_black(scene.instances[0].emission.radiance.value));
}

TEST_CASE("a camera override is in world coordinates, and keeps the other fields") {
    Scene scene = load_native(R"({"objects": [{"type": "group", "name": "rig", "position": [10, 0, 0]}],
        "camera": {"parent": "rig", "position": [0, 0, 4], "target": [0, 0, 0], "fov": 30, "lens_radius": 0.1}})");
    CHECK(scene.camera.focus_distance.value == 4);
    const Json described = camera_to_json(scene);
    override_camera(scene, described, place);
    CHECK(camera_to_json(scene) == described);
    override_camera(scene, {{"position", {10, 0, 7}}}, place);
    CHECK(scene.camera.node == none);
    CHECK(scene.camera.target.value == Vector(10, 0, 0));
    CHECK(scene.camera.fov.value == 30);
    check_error([&] { override_camera(scene, {{"target", {10, 0, 7}}}, place); }, "'target' is at 'position'");
    CHECK(scene.camera.target.value == Vector(10, 0, 0));
}

TEST_CASE("faults in a native scene name the key") {
    const auto check = [](std::string_view text, std::string_view part) {
        check_error([&] { load_native(text); }, part);
    };
    check(R"({"object": []})", "s.json: unknown key 'object'; did you mean 'objects'?");
    check(R"({"objects": [{"type": "sphere", "radus": 1}]})",
          "objects[0]: unknown key 'radus'; did you mean 'radius'?");
    check(R"({"objects": [{"type": "box", "material": "gol"}], "materials": {"gold": {}}})", "did you mean 'gold'?");
    check(R"({"materials": {"m": {"color": [0, 255, 0]}}})",
          "materials.m.color[1]: expected a number from 0 to 1, found 255");
    check(R"({"materials": {"m": {"type": "mix", "first": "m", "second": {}}}})", "material 'm' refers to itself");
    check(R"({"textures": {"t": {"file": "none.png"}}})", "textures.t.file: there is no file");
    check(R"({"meshes": {"m": {"positions": [[0, 0, 0]], "faces": [[0, 0, 1]]}}})", "meshes.m.faces[0][2]");
    check(R"({"lights": [{"type": "point", "position": {"keys": [[1, [0, 0, 0]], [1, [0, 0, 0]]]}}]})",
          "lights[0].position.keys[1]");
    check(R"({"lights": [{"type": "point", "name": "a"}, {"type": "point", "name": "a"}]})", "already named 'a'");
    check(R"({"lights": [{"type": "point", "intensity": 1e39}]})", "lights[0].intensity: expected a finite number");
    check(R"({"objects": [{"type": "box", "rotation": {"keys": [[0, [0, 0, 0]], [1, [0, 1e30, 0]]]}}]})", "limit");
}
