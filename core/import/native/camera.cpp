#include "core/import/native/materials.h"
#include "core/import/native/parents.h"
#include "core/import/native/values.h"

namespace restir {
namespace {

using namespace native;

const std::vector<std::string> axis_names = {"x", "y", "smaller", "larger", "diagonal"};

/// Takes the camera off its parent, and keeps the pose that it has at time 0.
void detach(const Scene& scene, Camera& camera) {
    if (camera.node == none) return;
    const Transform parent = scene.node_to_world(std::exchange(camera.node, none), 0);
    camera.position = Vector(parent * camera.position.at(0));
    camera.target = Vector(parent * camera.target.at(0));
    camera.up = Vector(parent.linear() * camera.up.at(0));
}

/// A camera that came from a matrix has an `up` that leans with its pitch, which would turn into roll once it looks
/// elsewhere. If it is level, this gives it the world's vertical.
void stand_upright(Camera& camera) {
    if (camera.up.moves()) return;
    const Vector up = camera.up.value.normalized();
    const Vector forward = (camera.target.value - camera.position.value).normalized();
    Eigen::Index axis = 0;
    up.cwiseAbs().maxCoeff(&axis);
    if (std::abs(up.dot(forward)) > 1e-4 || std::abs(forward.cross(up)[axis]) > 1e-4) return;
    camera.up = Vector(Vector::Unit(axis) * std::copysign(1.0, up[axis]));
}

void read_pose(Scene& scene, JsonObject& object, Camera& camera) {
    const auto parent = object.find("parent");
    const auto position = object.find("position");
    const auto target = object.find("target");
    const auto up = object.find("up");
    if (parent || position || target || up) {
        const int32_t node = parent ? Parents(scene).find(*parent) : none;
        if (node == none) detach(scene, camera);
        camera.node = node;
    }
    if ((position || target) && !up) stand_upright(camera);
    if (position) camera.position = animated_point(*position);
    if (target) camera.target = animated_point(*target);
    if (up) camera.up = read_animated<Vector>(*up, read_direction);
    if (const auto value = object.find("mirrored")) camera.mirrored = value->boolean();
}

void read_lens(JsonObject& object, Camera& camera) {
    if (const auto value = object.find("type"))
        camera.orthographic = value->choice({"perspective", "orthographic"}) == 1;
    if (const auto value = object.find("fov")) {
        if (camera.orthographic) value->fail("an orthographic camera has an 'extent' in place of a 'fov'");
        camera.fov = animated_number(*value, 1e-6, 179.999);
    }
    if (const auto value = object.find("extent")) {
        if (!camera.orthographic) value->fail("only an orthographic camera has an 'extent'");
        camera.extent = value->positive();
    }
    if (const auto value = object.find("fov_axis")) camera.fov_axis = FovAxis(value->choice(axis_names));
    if (const auto value = object.find("pixel_aspect")) camera.pixel_aspect = value->positive();
    if (const auto value = object.find("shift")) camera.shift = value->numbers<2>();
    if (const auto value = object.find("lens_radius")) camera.lens_radius = animated_number(*value, 0);
    if (const auto value = object.find("focus_distance")) {
        camera.focus_distance = read_animated<double>(*value, &JsonValue::positive);
    }
    if (const auto value = object.find("near")) camera.near_clip = value->number(0);
    if (const auto value = object.find("far")) camera.far_clip = value->positive();
    if (camera.far_clip <= camera.near_clip) object.value().fail("'far' must be beyond 'near'");
    if (const auto value = object.find("gain")) camera.gain = value->number(0);
}

}  // namespace

void override_camera(Scene& scene, const Json& description, const JsonPlace& place) {
    JsonObject object(JsonValue(description, place));
    Camera camera = scene.camera;
    read_pose(scene, object, camera);
    read_lens(object, camera);
    const auto medium = object.find("medium");
    object.finish();
    try {
        scene.camera_to_world(camera, 0);
    } catch (const InputError&) {
        object.value().fail("'target' is at 'position', or straight along 'up' from it");
    }
    if (medium) {
        camera.medium = read_medium(scene, *medium);
        ++scene.content_revision;
    }
    scene.camera = camera;
}

Json camera_to_json(const Scene& scene) {
    const Camera& camera = scene.camera;
    Json result = {{"type", camera.orthographic ? "orthographic" : "perspective"},
                   {"position", to_json(camera.position)},
                   {"target", to_json(camera.target)},
                   {"up", to_json(camera.up)},
                   {"mirrored", camera.mirrored},
                   {"fov_axis", axis_names[size_t(camera.fov_axis)]},
                   {"pixel_aspect", camera.pixel_aspect},
                   {"shift", {camera.shift.x(), camera.shift.y()}},
                   {"lens_radius", to_json(camera.lens_radius)},
                   {"focus_distance", to_json(camera.focus_distance)},
                   {"near", camera.near_clip},
                   {"far", camera.far_clip},
                   {"gain", camera.gain}};
    result[camera.orthographic ? "extent" : "fov"] = camera.orthographic ? Json(camera.extent) : to_json(camera.fov);
    if (camera.node != none) result["parent"] = parent_to_json(scene, camera.node);
    if (camera.medium != none)
        result["medium"]["absorption"] = to_json(to_vector(scene.media[camera.medium].absorption));
    return result;
}

}  // namespace restir
