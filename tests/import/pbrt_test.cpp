#include "tests/import/scratch_folder.h"

using namespace restir;
using namespace restir::scratch;
using doctest::Approx;

namespace {

Scene load_pbrt(const std::string& text, const Folder& folder = {}, bool approximate = false) {
    return load_scene(folder.write("s.pbrt", text), {.approximate = approximate});
}

Scene world(const std::string& text) { return load_pbrt("WorldBegin\n" + text); }

Vec3 origin_of(const Scene& scene, size_t instance) {
    return to_vec3(scene.instances[instance].transform.translation());
}

}  // namespace

TEST_CASE("pbrt's camera is left-handed, and its film sets the exposure") {
    const Scene scene = load_pbrt(R"(LookAt 0 0 5  0 0 0  0 1 0
        Camera "perspective" "float fov" 30 "float shutterclose" 0.5 "float lensradius" 0.25
        Film "rgb" "integer xresolution" 200 "integer yresolution" [100] "float iso" 400
        Integrator "bdpt" "integer maxdepth" 3 "bool regularize" true Sampler "stratified" "integer xsamples" 2
        PixelFilter "triangle" WorldBegin)");
    const Transform pose = scene.camera_to_world(scene.camera, 0);
    check_near(to_vec3(pose.linear().col(0)), {-1, 0, 0});
    check_near(to_vec3(pose.translation()), {0, 0, 5});
    CHECK(scene.camera.fov.value == Approx(30));
    CHECK(scene.camera.fov_axis == FovAxis::smaller);
    CHECK(scene.camera.gain == 2);
    CHECK(scene.camera.lens_radius.value == Approx(0.25));
    CHECK((scene.defaults.width == 200 && scene.defaults.max_bounces == 3 && scene.defaults.spp == 8));
    CHECK(scene.defaults.filter.radius.x == 2);
    CHECK_FALSE(load_pbrt("Scale -1 1 1 LookAt 0 0 5 0 0 0 0 1 0 Camera \"perspective\" WorldBegin").camera.mirrored);
}

TEST_CASE("a pbrt crop window keeps its part of the view") {
    const Scene scene = load_pbrt(R"(Camera "orthographic"
        Film "rgb" "integer xresolution" 200 "integer yresolution" 100 "float cropwindow" [0.5 1 0 0.5] WorldBegin)");
    CHECK((scene.defaults.width == 100 && scene.defaults.height == 50));
    CHECK(scene.camera.extent == Approx(1));
    CHECK(scene.camera.pixel_aspect == Approx(1));
    CHECK(scene.camera.shift.isApprox(Eigen::Vector2d(0.5, -0.5)));
}

TEST_CASE("pbrt's state is scoped by blocks and imports, and names may be used early") {
    const Folder folder;
    folder.write("parts/moved.pbrt", "Translate 0 1 0 Shape \"sphere\"");
    const Scene scene = load_pbrt(R"(WorldBegin NamedMaterial "late"
        AttributeBegin Rotate 90 0 0 1 Translate 2 0 0 CoordinateSystem "c" ReverseOrientation
          Attribute "shape" "float radius" 3 Material "dielectric" Shape "sphere" AttributeEnd
        Import "parts/moved.pbrt" Include "Parts\Moved.pbrt" Shape "disk"
        CoordSysTransform "c" ObjectInstance "o"
        Transform [1 0 0 0 0 1 0 0 0 0 1 0 1 0 0 1]
        ObjectBegin "o" AreaLightSource "diffuse" Shape "sphere" ObjectEnd
        MakeNamedMaterial "late" "string type" "conductor" "rgb reflectance" [0.5 0.5 0.5] "float uroughness" 0.25)",
                                  folder);
    REQUIRE(scene.instances.size() == 5);
    check_near(origin_of(scene, 0), {0, 2, 0});
    CHECK(scene.instances[0].transform.linear().col(0).norm() == Approx(3));
    CHECK((scene.instances[0].flipped && !scene.instances[1].flipped));
    CHECK(material_of(scene, 0).type == MaterialType::dielectric);
    check_near(origin_of(scene, 3), {0, 1, 0});
    check_near(origin_of(scene, 4), {0, 3, 0});
    CHECK(is_black(scene.instances[4].emission.radiance.value));
    const Material& metal = material_of(scene, 1);
    CHECK((metal.k_is_reflectance && metal.k.value == splat(0.5F)));
    CHECK((metal.anisotropic && metal.roughness_scale == RoughnessScale::square_root));
    CHECK(scene.files.size() == 2);
}

TEST_CASE("pbrt's lights are normalised as pbrt does it") {
    const Scene scene = world(R"(Translate 0 0 1
        LightSource "point" "rgb I" [1 2 3] "float power" 12.566371 "float scale" 2 "point3 from" [1 0 0]
        LightSource "spot" "blackbody I" 2700 "float scale" 7 "point3 to" [0 -2 0]
        LightSource "infinite" "float illuminance" 3.1415927
        AreaLightSource "diffuse" "float power" 3.1415927
        Shape "trianglemesh" "point3 P" [0 0 0 1 0 0 0 1 0 -4 0 0] "integer indices" [0 1 2 0 2 3]
        Shape "bilinearmesh" "point3 P" [0 0 0 2 0 0 0 2 0 2 2 0]
        Shape "disk" "float radius" 2)");
    check_near(to_vec3(scene.lights[0].strength.value), {2, 4, 6});
    check_near(to_vec3(scene.lights[0].position.value), {1, 0, 1});
    CHECK(luminance(to_vec3(scene.lights[1].strength.value)) == Approx(7).epsilon(1e-3));
    CHECK(scene.lights[1].direction.value == Vector(0, -1, 0));
    CHECK(scene.lights[1].inner_angle == 25);
    check_near(to_vec3(scene.lights[2].strength.value), splat(1));
    CHECK(scene.instances[0].emission.radiance.value.x == Approx(2));
    CHECK(scene.meshes[0]->colors[3].xyz.x == Approx(0.25));
    CHECK(scene.instances[1].emission.radiance.value.x == Approx(0.25));
    CHECK(scene.instances[2].emission.radiance.value.x == Approx(1 / (4 * pi)));
}

TEST_CASE("pbrt's images are flipped, and decoded by their format") {
    const Folder folder;
    folder.write("t.ppm", std::string("P6 1 1 255\n\x80\x80\x80"));
    const float one = 1;
    std::string sky = "Pf\n32 32\n-1\n";
    for (int i = 0; i < 32 * 32; ++i) sky.append(std::bit_cast<std::array<char, 4>>(one).data(), 4);
    folder.write("sky.pfm", sky);
    const Scene scene = load_pbrt(R"(WorldBegin
        Texture "t" "float" "imagemap" "string filename" "t.ppm" "string encoding" "linear" "float vscale" 2 "float scale" 0.5
        Texture "t" "spectrum" "scale" "rgb tex" [1 0.5 0] "texture scale" "t"
        Material "diffuse" "texture reflectance" "t" Shape "sphere" "texture alpha" "t" "float zmin" 0
        LightSource "infinite" "string filename" "sky.pfm" "float illuminance" 3.1415927)",
                                  folder);
    const Material& material = material_of(scene, 0);
    CHECK(material.color.value == Rgb{0.5F, 0.25F, 0});
    CHECK(material.opacity.texture == material.color.texture);
    const Texture& texture = scene.textures[material.color.texture];
    CHECK((texture.encoding == Encoding::srgb && texture.channel == Channel::mean));
    CHECK(texture.map({0, 0.25F}).y == 0.5F);
    CHECK(scene.instances[0].v_max == Approx(0.5));
    CHECK(scene.instances[0].uv_map({0, 0}).y == Approx(1));
    CHECK(scene.lights[0].strength.value.x() == Approx(2).epsilon(0.01));
    CHECK(scene.textures[scene.lights[0].texture].encoding == Encoding::linear);
}

TEST_CASE("a twisted bilinear patch is followed closely") {
    const Scene scene = world(R"(Shape "bilinearmesh" "point3 P" [0 0 0 1 0 0 0 1 0 1 1 1])");
    const Mesh& mesh = *scene.meshes[0];
    float worst = 0;
    for (const auto& [a, b, c] : mesh.triangles) {
        const Vec3 p = (mesh.positions[a] + mesh.positions[b] + mesh.positions[c]) / 3;
        worst = std::max(worst, std::abs(p.z - p.x * p.y));
    }
    CHECK(worst < 1.8e-4F);
    check_near(mesh.normals.back(), normalize({-1, -1, 1}));
}

TEST_CASE("Loop subdivision reaches the limit surface at any level") {
    for (const int levels : {0, 1, 3}) {
        const Scene scene = world(fmt::format(R"(
            Shape "loopsubdiv" "integer levels" {0} "point3 P" [1 1 1 1 -1 -1 -1 1 -1 -1 -1 1] "integer indices" [0 1 2 0 3 1 0 2 3 1 3 2]
            Shape "loopsubdiv" "integer levels" {0} "point3 P" [0 0 0 1 0 0 0 1 0 -1 0 0] "integer indices" [0 1 2 0 2 3])",
                                              levels));
        const Mesh& closed = *scene.meshes[0];
        CHECK(closed.triangles.size() == size_t(4) << (2 * levels));
        CHECK(closed.positions.size() == closed.triangles.size() / 2 + 2);
        check_near(closed.positions[0], splat(0.2F));
        check_near(closed.normals[0], -normalize(splat(1)));
        for (const Vec3 normal : scene.meshes[1]->normals) check_near(normal, {0, 0, -1});
    }
}

TEST_CASE("what pbrt would render and we cannot is refused all at once") {
    const std::string text = R"(MakeNamedMedium "fog" "string type" "homogeneous" "rgb sigma_a" [1 2 3] "float scale" 2
        WorldBegin Material "subsurface"
        MediumInterface "fog" "" Shape "sphere"
        LightSource "goniometric")";
    for (const char* part :
         {"s.pbrt:1: scattering medium", "s.pbrt:2: subsurface material", "s.pbrt:4: goniometric light"}) {
        check_error([&] { load_pbrt(text); }, part);
    }
    const Scene scene = load_pbrt(text, {}, true);
    CHECK(scene.approximations.size() == 3);
    CHECK(scene.media[scene.instances[0].inside].absorption == Rgb{2, 4, 6});
}

TEST_CASE("faults in a pbrt file are named with their line") {
    const auto check = [](const std::string& text, std::string_view part) { check_error([&] { world(text); }, part); };
    check("Shape \"sphere\"\n\"float raduis\" 1", "s.pbrt:3: unknown parameter 'raduis'; did you mean 'radius'?");
    check("Shap \"sphere\"", "s.pbrt:2: unknown directive 'Shap'; did you mean 'Shape'?");
    check(R"(Shape "sphere" "float radius" nan)", "expected a finite number");
    check(R"(Shape "sphere" "float radius" [1)", "ends in the middle");
    check(R"(Shape "sphere" "integer radius" 1)", "its type must be float");
    check(R"(Shape "trianglemesh" "point3 P" [0 0 0] "integer indices" [0 0 1])", "1 is out of range for 1 vertices");
    check(R"(Shape "loopsubdiv" "point3 P" [0 0 0 1 0 0 0 1 0] "integer levels" 14)", "limit");
    check(R"(Include "s.pbrt")", "includes itself");
    check("AttributeBegin", "s.pbrt:2: this block is never closed");
    check(R"(Material "matte")", "pbrt --upgrade");
    check(R"(Material "diffuse" "rgb reflectance" [2 0 0] Shape "sphere")", "above 1");
    check(R"(MakeNamedMaterial "m" "string type" "mix" "string materials" ["m" "m"] NamedMaterial "m" Shape "disk")",
          "refers to itself");
}
