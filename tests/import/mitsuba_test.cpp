// How Mitsuba files are parsed. That they render as in Mitsuba is the subject of test_mitsuba_agreement.py.
#include <zlib.h>

#include "tests/import/scratch_folder.h"

using namespace restir;
using namespace restir::scratch;
using namespace std::string_literals;

namespace {

/// `body` starts on line 2.
std::string wrapped(const std::string& body, const std::string& version = "3.0.0") {
    return "<scene version='" + version + "'>\n" + body + "\n</scene>";
}

Scene load_xml(const std::string& body, const ImportOptions& options = {}, const std::string& version = "3.0.0") {
    return load_scene(Folder().write("a.xml", wrapped(body, version)), options);
}

std::string ball(const std::string& inside) { return "<shape type='sphere'>" + inside + "</shape>"; }

const Material& first_material(const Scene& scene) { return scene.materials.at(scene.instances.at(0).material); }

void check_refusal(const std::string& body, std::string_view part) {
    check_error([&] { load_xml(body); }, part);
}

}  // namespace

TEST_CASE("Mitsuba's defaults") {
    const Scene scene = load_xml("<sensor type='perspective'/>" + ball("") + ball("<emitter type='area'/>"));
    CHECK(scene.defaults.width == 768);
    CHECK(scene.defaults.max_bounces == 1024);
    CHECK(scene.defaults.filter.radius.x == 2);
    CHECK(scene.camera.fov.value == doctest::Approx(46.793));
    CHECK(scene.camera.fov_axis == FovAxis::diagonal);
    CHECK_FALSE(scene.camera.mirrored);
    CHECK(first_material(scene).back == BackFace::black);
    CHECK(first_material(scene).color.value == splat(0.5F));
    CHECK(is_black(material_of(scene, 1).color.value));
    CHECK(scene.notes.empty());
}

TEST_CASE("a define overrides a default, and the longest name wins") {
    const std::string body =
        "<default name='d' value='3'/><default name='depth' value='1$d'/>"
        "<integrator type='path'><integer name='max_depth' value='$depth'/></integrator>";
    CHECK(load_xml(body).defaults.max_bounces == 12);
    CHECK(load_xml(body, {.defines = {{"depth", "2"}}}).defaults.max_bounces == 1);
    check_error([&] { load_xml(body, {.defines = {{"dept", "2"}}}); },
                "unknown variable 'dept'; did you mean 'depth'?");
}

TEST_CASE("the steps of a transform act in the order written") {
    const Scene scene = load_xml(
        ball("<transform name='to_world'><scale x='2'/><rotate z='1' angle='90'/><translate value='1, 2 3'/>"
             "<matrix value='1 0 0 10  0 1 0 0  0 0 1 0  0 0 0 1'/><matrix value='0 1 0  1 0 0  0 0 1'/></transform>"));
    check_near(to_vec3(scene.instances[0].transform * Vector(1, 0, 0)), {4, 11, 3});
}

TEST_CASE("includes, references and files as people save them") {
    const Folder folder;
    folder.write("pièce 1/Mesh A.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 2 0 0\nvt 0 0.25\nf 1/1 2/1 3/1\nf 1/1 2/1 4/1\n");
    folder.write("pièce 1/part.xml",
                 wrapped("<bsdf type='diffuse' id='red'><rgb name='reflectance' value='0.5, 0, 0'/></bsdf>"
                         "<shape type='obj'><string name='filename' value='Mesh A.obj'/><ref id='paint'/></shape>"));
    const Scene scene = load_scene(folder.write(
        "a.xml",
        "\xEF\xBB\xBF<?xml version='1.0'?>\r\n<!-- é -->\r\n" +
            wrapped("<include filename='pièce 1\\PART.xml'/>\r\n<alias id='red' as='paint'/>"
                    "<shape type='obj'><string name='filename' value='.\\pièce 1\\mesh a.OBJ'/><ref id='red'/>"
                    "<transform name='to_world'><rotate y='1' angle='30'/><scale value='2'/></transform></shape>")));
    REQUIRE(scene.instances.size() == 2);
    REQUIRE(scene.meshes.size() == 1);
    CHECK(scene.materials.size() == 1);
    CHECK(scene.material_names[0] == "red");
    CHECK(scene.files.size() == 3);
    CHECK(scene.meshes[0]->uvs[0].y == 0.75F);
    CHECK(scene.meshes[0]->normals == std::vector<Vec3>{{0, 0, 1}, {0, 0, 1}, {0, 0, 1}, {}});
}

TEST_CASE("the spellings of Mitsuba 0.5") {
    const Scene scene = load_xml(
        "<integrator type='volpath'><integer name='maxDepth' value='7'/></integrator>" +
            ball("<bsdf type='roughdielectric'><float name='intIOR' value='1.5'/><string name='extIOR' value='Water'/>"
                 "<float name='alphaU' value='0.2'/><float name='alphaV' value='0.4'/>"
                 "<srgb name='specularReflectance' value='#ff8000'/></bsdf>"
                 "<medium type='homogeneous' name='interior'><spectrum name='sigmaA' value='1, 2, 3'/>"
                 "<rgb name='sigmaS' value='0'/><float name='scale' value='2'/></medium>"
                 "<transform name='toWorld'><lookAt origin='1,2,3' target='1,2,4' up='0,1,0'/></transform>"),
        {}, "0.5.0");
    CHECK(scene.defaults.max_bounces == 6);
    CHECK(first_material(scene).ior == doctest::Approx(1.5 / 1.333));
    CHECK(first_material(scene).roughness_v.value.x == 0.4F);
    check_near(first_material(scene).specular_color.value, {1, 0.215861F, 0});
    CHECK(scene.media.at(scene.instances[0].inside).absorption == Rgb{2, 4, 6});
    CHECK(scene.instances[0].transform.translation() == Vector(1, 2, 3));
}

TEST_CASE("faults in a Mitsuba file are named with their line") {
    check_refusal("\n<shape type='sphere'>", "a.xml:4: malformed XML");
    check_refusal(ball("\n<float name='radious' value='2'/>"),
                  "a.xml:3: shape 'sphere': unknown property 'radious'; did you mean 'radius'?");
    check_refusal(ball("<bsdf type='difuse'/>"), "a.xml:2: unknown bsdf type 'difuse'; did you mean 'diffuse'?");
    check_refusal(ball("<flaot name='radius' value='2'/>"), "unknown element 'flaot'; did you mean 'float'?");
    check_refusal(ball("<point name='center' X='2'/>"), "unknown attribute 'X'");
    check_refusal(ball("<float name='radius' value='1,5'/>"), "a.xml:2: '1,5' is not a finite number");
    check_refusal(ball("<float name='radius' value='inf'/>"), "'inf' is not a finite number");
    check_refusal(ball("<float name='radius' value='-1'/>"), "'radius' must be positive, not -1");
    check_refusal(ball("<string name='radius' value='1'/>"), "'radius' must be a <float>");
    check_refusal(ball("<float name='radius' value='1'/>\n<float name='radius' value='2'/>"),
                  ":3: 'radius' is given twice");
    check_refusal(ball("<float name='radius' value='$r'/>"), "a.xml:2: $r has no value");
    check_refusal("<bsdf type='diffuse' id='red'/>" + ball("<ref id='rad'/>"), "unknown id 'rad'; did you mean 'red'?");
    check_refusal(ball("<bsdf type='twosided' id='a'><ref id='a'/></bsdf>"),
                  "a.xml:2: bsdf 'twosided' refers to itself");
    check_refusal("<include filename='a.xml'/>", "includes itself");
    check_refusal("<shape type='ply'>\n<string name='filename' value='b.ply'/></shape>", "a.xml:3: there is no file");
    check_refusal("<sensor type='perspective'><film type='hdrfilm'><integer name='width' value='1e9'/></film></sensor>",
                  "'width' must be a whole number from 1 to 65536");
    std::string deep;
    for (int i = 0; i < 1000; ++i) deep.insert(0, "<bsdf type='twosided'>").append("</bsdf>");
    check_refusal(deep, "nested deeper than the limit of 256");
    check_error([] { load_xml("", {}, "4.0.0"); }, "a.xml:1: version '4.0.0'");
}

TEST_CASE("a group is placed by each of its instances, up to the limit") {
    const auto placed = [](int members, int instances) {
        std::string body = "<shape type='shapegroup' id='g'>";
        for (int i = 0; i < members; ++i) body += ball("<point name='center' x='1'/>");
        body += "</shape>";
        for (int i = 0; i < instances; ++i) {
            body += fmt::format(
                "<shape type='instance'><ref id='g'/><transform name='to_world'><scale "
                "value='{}'/></transform></shape>",
                i + 1);
        }
        return body;
    };
    const Scene scene = load_xml(placed(2, 3));
    REQUIRE(scene.instances.size() == 6);
    CHECK(scene.instances[5].transform.translation() == Vector(3, 0, 0));
    check_refusal(placed(5000, 5000), "past the limit");
    check_refusal("<shape type='shapegroup' id='g'><ref id='g'/></shape><shape type='instance'><ref id='g'/></shape>",
                  "shape 'shapegroup' cannot stand inside");
}

TEST_CASE("all that cannot be rendered is refused at once") {
    const std::string body =
        "<integrator type='volpath'/>\n" + ball("<bsdf type='measured'/>") + "\n" +
        ball("<medium type='homogeneous' name='interior'/>") +
        "\n<shape type='bsplinecurve'/>\n<emitter type='sunsky'/>\n<bsdf type='hair' id='unused'/>";
    for (const char* part : {"a.xml:3: bsdf 'measured'", "a.xml:4: scattering medium", "a.xml:5: shape 'bsplinecurve'",
                             "a.xml:6: emitter 'sunsky'"}) {
        check_refusal(body, part);
    }
    const Scene scene = load_xml(body, {.approximate = true});
    CHECK(scene.approximations.size() == 4);
    CHECK(scene.instances.size() == 2);
    CHECK(scene.media.at(0).absorption == splat(0.25F));
}

TEST_CASE("serialized meshes") {
    const Folder folder;
    const auto bytes = [](const auto& value) {
        return std::string(reinterpret_cast<const char*>(&value), sizeof value);
    };
    const auto file = [&](uint64_t vertices, uint32_t last_index) {
        const std::string body = bytes(uint32_t(0x2000)) + bytes(vertices) + bytes(uint64_t(1)) +
                                 bytes(std::array<double, 9>{0, 0, 0, 2, 0, 0, 0, 3, 0}) +
                                 bytes(std::array<uint32_t, 3>{0, 1, last_index});
        std::string packed(compressBound(body.size()), '\0');
        uLongf size = packed.size();
        compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(body.data()),
                 body.size());
        return "\x1c\x04\x03\0"s + packed.substr(0, size) + bytes(std::array<uint32_t, 2>{0, 1});
    };
    const auto load_mesh = [&](const std::string& content, const std::string& more = "") {
        folder.write("m.serialized", content);
        return load_scene(folder.write(
            "a.xml",
            wrapped("<shape type='serialized'><string name='filename' value='m.serialized'/>" + more + "</shape>")));
    };
    CHECK(load_mesh(file(3, 2)).meshes.at(0)->positions == std::vector<Vec3>{{0, 0, 0}, {2, 0, 0}, {0, 3, 0}});
    check_error([&] { load_mesh(file(3, 3)); }, "m.serialized: mesh 0 names vertex 3");
    check_error([&] { load_mesh(file(400'000'000, 2)); }, "m.serialized: the file is cut short");
    check_error([&] { load_mesh(file(3, 2).substr(0, 12)); }, "m.serialized: the file is cut short");
    check_error([&] { load_mesh(file(3, 2), "<integer name='shape_index' value='1'/>"); }, "but it holds 1 meshes");
}
