#include "tests/import/scratch_folder.h"

using namespace restir;
using namespace restir::scratch;
using doctest::Approx;

namespace {

/// One node with a square, drawn as a strip. A test patches the JSON and adds accessors.
struct Model {
    Json json = Json::parse(R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 5, "material": 0}]}], "materials": [{}]})");
    std::string bytes;

    Model() { add<float>("VEC3", 3, {0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0}); }

    template <class T>
    size_t add(const char* type, size_t width, std::initializer_list<T> values) {
        json["bufferViews"].push_back(
            {{"buffer", 0}, {"byteOffset", bytes.size()}, {"byteLength", values.size() * sizeof(T)}});
        for (const T value : values) bytes.append(std::bit_cast<std::array<char, sizeof(T)>>(value).data(), sizeof(T));
        const size_t index = json["accessors"].size();
        json["accessors"].push_back({{"bufferView", index},
                                     {"type", type},
                                     {"count", values.size() / width},
                                     {"componentType", sizeof(T) == 4 ? 5126 : 5121}});
        return index;
    }

    Model& patch(std::string_view text) {
        json.merge_patch(Json::parse(text));
        return *this;
    }

    Scene load() {
        const Folder folder;
        folder.write("a b.bin", bytes);
        folder.write("t.ppm", "P6 1 1 255\nabc");
        json["buffers"] = {{{"uri", "a%20b.bin"}, {"byteLength", bytes.size()}}};
        return load_scene(folder.write("m.gltf", json.dump()));
    }
};

}  // namespace

TEST_CASE("glTF strips, sparse and normalised accessors are decoded, each mesh once") {
    Model model;
    const size_t where = model.add<uint8_t>("SCALAR", 1, {3});
    const size_t what = model.add<float>("VEC3", 3, {2, 3, 4});
    const size_t colors = model.add<uint8_t>("VEC3", 3, {255, 51, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
    model.json["accessors"][colors]["normalized"] = true;
    model.json["accessors"][0]["sparse"] = {{"count", 1},
                                            {"indices", {{"bufferView", where}, {"componentType", 5121}}},
                                            {"values", {{"bufferView", what}}}};
    Json& primitives = model.json["meshes"][0]["primitives"];
    primitives[0]["attributes"]["COLOR_0"] = colors;
    primitives.push_back(Json(primitives[0]));
    primitives.push_back({{"attributes", {{"POSITION", 0}}}, {"mode", 1}});
    const Scene scene = model.load();
    REQUIRE(scene.meshes.size() == 1);
    CHECK(scene.instances.size() == 2);
    CHECK(scene.meshes[0]->triangles == Triangles{{0, 1, 2}, {1, 3, 2}});
    CHECK(scene.meshes[0]->positions[3] == Vec3{2, 3, 4});
    check_near(scene.meshes[0]->colors[0].xyz, {1, 0.2F, 0});
    CHECK(scene.meshes[0]->colors[0].w == 1);
    CHECK(scene.textures[scene.materials[0].color.texture].type == TextureType::vertex_color);
    CHECK(scene.notes == std::vector<std::string>{"points and lines are skipped", "no camera: framed automatically",
                                                  "no light: added a neutral sky"});
}

TEST_CASE("a .glb and a data URI hold the same mesh") {
    const Folder folder;
    Model model;
    model.json["buffers"] = {{{"byteLength", 48}}};
    const auto word = [](size_t value) {
        return std::string(std::bit_cast<std::array<char, 4>>(uint32_t(value)).data(), 4);
    };
    const std::string text = model.json.dump();
    const std::string chunks = word(text.size()) + "JSON" + text + word(48) + std::string("BIN\0", 4) + model.bytes;
    const std::string binary = "glTF" + word(2) + word(12 + chunks.size()) + chunks;
    model.json["buffers"][0]["uri"] =
        "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAAAACAPwAAgD8AAAAA";
    for (const auto& file : {folder.write("m.GLB", binary), folder.write("m.gltf", model.json.dump())}) {
        CHECK(load_scene(file).meshes[0]->positions == std::vector<Vec3>{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0}});
    }
    check_error([&] { load_scene(folder.write("m.glb", binary.substr(0, binary.size() - 1))); },
                "not as long as its header says");
}

TEST_CASE("glTF materials keep their layers, textures and volume") {
    const Scene scene =
        Model()
            .patch(
                R"({"images": [{"uri": "t.ppm"}], "samplers": [{"wrapT": 33648}], "textures": [{"source": 0, "sampler": 0}],
        "materials": [{"alphaMode": "MASK", "emissiveFactor": [1, 0.5, 0],
          "pbrMetallicRoughness": {"metallicRoughnessTexture": {"index": 0}, "baseColorFactor": [1, 1, 1, 0.75], "baseColorTexture": {"index": 0,
            "extensions": {"KHR_texture_transform": {"rotation": 1.5707963, "scale": [2, 2], "offset": [0, 5], "texCoord": 1}}}},
          "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 4}, "KHR_materials_ior": {"ior": 1.25},
            "KHR_materials_transmission": {"transmissionFactor": 1}, "KHR_materials_sheen": {"sheenColorFactor": [0.0, 0.0, 0.0]},
            "KHR_materials_volume": {"thicknessFactor": 1, "attenuationDistance": 2, "attenuationColor": [1, 0.5, 0.25]}}}]})")
            .load();
    const Material& material = scene.materials[0];
    const Texture& color = scene.textures[material.color.texture];
    CHECK((color.encoding == Encoding::srgb && color.uv_set == 1 && color.wrap_t == Wrap::mirror));
    CHECK(color.map({1, 0}).y == Approx(3));
    CHECK(scene.textures[material.roughness.texture].channel == Channel::green);
    CHECK(scene.textures[material.metallic.texture].channel == Channel::blue);
    CHECK(scene.images.size() == 1);
    CHECK((material.opacity.value.x == 0.75F && material.opacity_cutoff == 0.5F && !material.thin));
    CHECK(scene.instances[0].emission.radiance.value == Rgb{4, 2, 0});
    const Medium& medium = scene.media[scene.instances[0].inside];
    CHECK((medium.nested && medium.ior == 1.25F));
    check_near(exp(medium.absorption * -2), {1, 0.5F, 0.25F});

    const Scene unlit = Model().patch(R"({"materials": [{"extensions": {"KHR_materials_unlit": {}}}]})").load();
    CHECK(unlit.instances[0].emission.camera_only);
    CHECK(is_black(unlit.materials[0].color.value));
    CHECK(unlit.materials[0].back == BackFace::culled);
}

TEST_CASE("glTF nodes carry copies, lights and the camera, and move them") {
    Model model;
    model.add<float>("SCALAR", 1, {0, 2});
    model.add<float>("VEC3", 3, {0, 0, 0, 0, 8, 0});
    const Scene scene = model
                            .patch(R"({"scenes": [{"nodes": [0, 2]}],
        "nodes": [{"mesh": 0, "children": [1], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 2}}}},
          {"camera": 0, "translation": [0, 0, 3], "extensions": {"KHR_lights_punctual": {"light": 0}}},
          {"matrix": [1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 7, 0, 0, 1], "extensions": {"KHR_lights_punctual": {"light": 0}}}],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 0.5235988, "aspectRatio": 1, "znear": 0.5}}],
        "extensions": {"KHR_lights_punctual": {"lights": [{"name": "l", "type": "spot", "intensity": 3, "color": [1, 0, 1], "spot": {}}]}},
        "animations": [{"channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}], "samplers": [{"input": 1, "output": 2}]}]})")
                            .load();
    REQUIRE(scene.instances.size() == 2);
    CHECK(scene.instances[1].transform.translation() == Vector(0, 8, 0));
    CHECK(scene.camera_to_world(scene.camera, 0.5).translation() == Vector(0, 2, 3));
    CHECK(scene.camera.fov.value == Approx(30));
    CHECK(scene.defaults.width == scene.defaults.height);
    REQUIRE(scene.lights.size() == 2);
    CHECK(scene.lights[0].position.value == Vector(7, 0, 0));
    CHECK(scene.lights[0].direction.value == Vector(0, -1, 0));
    CHECK(scene.lights[0].strength.value == Vector(3, 0, 3));
    CHECK(scene.lights[0].name != scene.lights[1].name);
    CHECK(scene.node_moves(scene.lights[1].node));
}

TEST_CASE("faults and unsupported features in a glTF are named with their key") {
    const auto check = [](std::string_view patch, std::string_view part) {
        check_error([&] { Model().patch(patch).load(); }, part);
    };
    check(R"({"nodes": [{"children": [0]}]})", "m.gltf: nodes[0]: has two parents, or is its own ancestor");
    check(R"({"nodes": [{"mesh": 1}]})", "nodes[0].mesh: expected a whole number from 0 to 0, found 1");
    check(R"({"accessors": [{"bufferView": 0, "type": "VEC3", "componentType": 5126, "count": 400000000}]})",
          "accessors[0]: its 400000000 elements do not fit");
    check(R"({"bufferViews": [{"buffer": 0, "byteLength": 49}]})", "bufferViews[0]: ends at byte 49");
    check(R"({"nodes": [{"mesh": 0, "skin": 0, "weights": [1]}]})", "nodes[0]: skinning; ");
    check(R"({"nodes": [{"mesh": 0, "weights": [1]}]})", "nodes[0]: morph targets");
    check(R"({"materials": [{"extensions": {"KHR_materials_sheen": {"sheenColorFactor": [1, 0, 0]}}}]})",
          "materials[0]: KHR_materials_sheen");
    check(R"({"extensionsRequired": ["KHR_draco_mesh_compression"]})", "without compression");
    check(R"({"asset": {"version": "1.0"}})", "expected glTF 2.x");
    Model model;
    const size_t indices = model.add<uint8_t>("SCALAR", 1, {0, 1, 4});
    model.json["meshes"][0]["primitives"][0]["indices"] = indices;
    check_error([&] { model.load(); }, "accessors[1]: element 2 names vertex 4, but there are only 4");
}
