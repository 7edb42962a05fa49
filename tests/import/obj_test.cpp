#include "tests/import/scratch_folder.h"

using namespace restir;
using namespace restir::scratch;

namespace {

const std::string square_vertices = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";

}  // namespace

TEST_CASE("an OBJ quad reads the same however it was saved") {
    const Folder folder;
    for (const std::string& text : std::vector<std::string>{
             square_vertices + "f 1 2 3 4\n", "\xEF\xBB\xBFv 0 0 0\r\nv 1 0 0\r\nv 1 1 0\r\nv 0 1 0\r\nf 1 2 3 4",
             "v 0 0 0\rv 1 0 0\rv 1 1 0\rv 0 1 0\rf 1 2 3 4\r",
             "# é\n\n  v\t0. -0 0e0 1\nv +1 0 1e-60 # two\nv 1 1 0 0.5 0.5 0.5\no a b\nv 0 1 0\nf -4 -3 \\\n -2 "
             "-1\n"}) {
        CAPTURE(text);
        const Mesh mesh = read_obj(folder.write("a é.obj", text));
        CHECK(mesh.positions == std::vector<Vec3>{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}});
        CHECK(mesh.triangles == Triangles{{0, 1, 2}, {0, 2, 3}});
        CHECK(mesh.normals.empty());
        CHECK(mesh.uvs.empty());
    }
}

TEST_CASE("an OBJ's corners are shared only where all of their indices are") {
    const Folder folder;
    const Mesh mesh = read_obj(folder.write(
        "a.obj", square_vertices + "vt 0.25 0.75\nvn 0 0 1\nf 1 2/1 3/1/1\nf 1 3/1/1 4//1\nf 1//1 2/1 4//1\n"));
    CHECK(mesh.triangles == Triangles{{0, 1, 2}, {0, 2, 3}, {4, 1, 3}});
    CHECK(mesh.normals == std::vector<Vec3>{{}, {}, {0, 0, 1}, {0, 0, 1}, {0, 0, 1}});
    REQUIRE(mesh.uvs.size() == 5);
    CHECK(mesh.uvs[1].y == 0.75F);
    CHECK(mesh.uvs[3].y == 0);
}

TEST_CASE("faults in an OBJ are named with their line") {
    const Folder folder;
    const auto check = [&](const std::string& text, std::string_view part) {
        check_error([&] { read_obj(folder.write("a.obj", text)); }, part);
    };
    check(square_vertices + "f 1 2 5\n", "a.obj:5: the face names vertex 5, but there are 4");
    check(square_vertices + "f 0 1 2\n", "a.obj:5: the face names vertex 0");
    check(square_vertices + "f 1//1 2//1 3//1\n", "a.obj:5: the face names normal 1");
    check(square_vertices + "f 1 2\n", "a.obj:5: a face needs three corners");
    check(square_vertices + "f 1 2 3x\n", "a.obj:5: '3x' is not an index");
    check("v 0 0 0\r\nv 1,5 0 0\r\n", "a.obj:2: '1,5' is not a finite number");
    check("v 0 nan 0\n", "a.obj:1: 'nan' is not a finite number");
    check("v 0 1e39 0\n", "'1e39' is not a finite number");
    check("v 0 0\n", "a.obj:1: a number is missing");
    check("solid cube\n", "holds no vertices");
}

TEST_CASE("an OBJ scene has an instance for each material") {
    const Folder folder;
    folder.write("Maps/Wood Grain.ppm", "P3 1 1 255 200 100 50\n");
    folder.write(
        "my room.mtl",
        "\xEF\xBB\xBFnewmtl old wood\r\nKd 1 1 1\r\nmap_Kd -s 2 3 1 -clamp on maps\\wood grain.PPM\r\nd 0.25\r\n"
        "newmtl lamp\nKd 0.1\nKe 4 5 6\nnewmtl glass\nillum 7\nNi 1.33\n"
        "newmtl steel\nKd 0.5 0.6 0.7\nPm 1\nPr 0.3\nnewmtl unused\nmap_Kd absent.png\n");
    const Scene scene = load_scene(folder.write(
        "a.obj", "mtllib my room.mtl\n" + square_vertices +
                     "usemtl old wood\nf 1 2 3\nusemtl lamp\nf 1 3 4\nusemtl old wood\nf 2 3 4\nusemtl glass\nf 1 2 4\n"
                     "usemtl steel\nf 1 2 4\nl 1 2\n"));
    REQUIRE(scene.instances.size() == 4);
    CHECK(scene.meshes[scene.instances[0].mesh]->triangles.size() == 2);
    CHECK(material_of(scene, 0).opacity.value.x == 0.25F);
    const Texture& wood = scene.textures.at(material_of(scene, 0).color.texture);
    CHECK(scene.images[wood.image]->bytes == std::vector<uint8_t>{200, 100, 50});
    CHECK(wood.encoding == Encoding::srgb);
    CHECK(wood.wrap_t == Wrap::clamp);
    CHECK(wood.map({1, 1}).x == 2);
    CHECK(wood.map({1, 1}).y == -2);
    CHECK(scene.instances[1].emission.radiance.value == Rgb{4, 5, 6});
    CHECK(material_of(scene, 1).color.value == splat(0.1F));
    CHECK(material_of(scene, 2).type == MaterialType::dielectric);
    CHECK(material_of(scene, 2).ior == 1.33F);
    CHECK(material_of(scene, 3).type == MaterialType::metallic_roughness);
    CHECK(material_of(scene, 3).roughness.value.x == 0.3F);
    CHECK(scene.lights.empty());
    CHECK(scene.notes == std::vector<std::string>{"points and lines are skipped", "no camera: framed automatically",
                                                  "lit only by its emissive materials: no sky added"});
    CHECK(scene.files.size() == 3);
}

TEST_CASE("a bare OBJ is lit by the sky, and smooth in its smoothing groups") {
    const Folder folder;
    const Scene scene =
        load_scene(folder.write("a.obj", square_vertices + "v 0 0 1\ns 1\nf 1 2 4\nf 1 4 5\ns off\nf 1 2 3\n"));
    CHECK(scene.lights.size() == 1);
    const Mesh& mesh = *scene.meshes.at(0);
    check_near(mesh.normals[0], normalize({1, 0, 1}));
    check_near(mesh.normals[1], {0, 0, 1});
    CHECK(mesh.normals[mesh.triangles[2][0]] == Vec3{});
}

TEST_CASE("an OBJ whose materials are missing is refused, unless it may be approximated") {
    const Folder folder;
    const auto file = folder.write("a.obj", "mtllib a.mtl\nusemtl red\n" + square_vertices + "f 1 2 3\n");
    check_error([&] { load_scene(file); }, "a.obj:1: missing material file 'a.mtl'");
    CHECK(load_scene(file, {.approximate = true}).approximations.size() == 1);
}
