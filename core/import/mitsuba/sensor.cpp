// The sensor, with its film, filter and sampler.
#include <numbers>

#include "core/import/mitsuba/importer.h"
#include "core/import/numbers.h"

namespace restir::mitsuba {
namespace {

constexpr double radians_per_degree = std::numbers::pi / 180;

double full_angle(double half_tangent) { return 2 * std::atan(half_tangent) / radians_per_degree; }

void read_field_of_view(Object& sensor, Camera& camera) {
    camera.fov_axis = FovAxis(sensor.choice("fov_axis", {"x", "y", "smaller", "larger", "diagonal"}));
    const bool has_focal_length = sensor.has("focal_length");
    if (sensor.has("fov")) {
        if (has_focal_length) throw InputError("{}: give 'fov' or 'focal_length', not both", sensor.place);
        camera.fov = sensor.positive("fov", 0);
        if (camera.fov.value >= 180) reject_value(*sensor.find("fov"), "under 180 degrees");
        return;
    }
    // A focal length is that of a camera whose film is 36 × 24 mm.
    std::string text = sensor.text("focal_length", "50mm");
    if (text.ends_with("mm")) text.resize(text.size() - 2);
    const std::optional<double> millimetres = to_number(text);
    if (!millimetres || *millimetres <= 0) reject_value(*sensor.find("focal_length"), "like 50mm");
    camera.fov = full_angle(std::hypot(36, 24) / (2 * *millimetres));
    camera.fov_axis = FovAxis::diagonal;
}

/// How many pixels the field of view spans.
double pixels_along(FovAxis axis, double width, double height) {
    return std::array{width, height, std::min(width, height), std::max(width, height),
                      std::hypot(width, height)}[size_t(axis)];
}

/// Narrows the camera to the film's crop window, which becomes the whole image.
void crop(Object& film, Camera& camera, SceneDefaults& image) {
    const int left = film.integer("crop_offset_x", 0, 0, image.width - 1);
    const int top = film.integer("crop_offset_y", 0, 0, image.height - 1);
    const int width = film.integer("crop_width", image.width - left, 1, image.width - left);
    const int height = film.integer("crop_height", image.height - top, 1, image.height - top);
    if (width == image.width && height == image.height) return;
    const double zoom = width / pixels_along(camera.fov_axis, image.width, image.height);
    camera.fov = full_angle(zoom * std::tan(camera.fov.value / 2 * radians_per_degree));
    camera.extent *= zoom;
    camera.fov_axis = FovAxis::x;
    camera.shift = {((camera.shift.x() - 0.5) * image.width + left) / width + 0.5,
                    ((camera.shift.y() - 0.5) * image.height + top) / height + 0.5};
    image.width = width;
    image.height = height;
}

}  // namespace

void Importer::read_sensor(Object& sensor) {
    Camera& camera = scene_.camera;
    const std::string& type = sensor.type;
    const Transform to_world = sensor.transform("to_world");
    if (!(std::abs(to_world.linear().determinant()) > 0)) reject_value(*sensor.find("to_world"), "invertible");
    camera.place(to_world * Vector(-1, 1, 1).asDiagonal());  // Mitsuba's x points to the image's left
    camera.near_clip = sensor.number("near_clip", 0.01, 0);
    camera.far_clip = sensor.positive("far_clip", 10000);
    if (camera.near_clip >= camera.far_clip) throw InputError("{}: 'near_clip' must be under 'far_clip'", sensor.place);
    const double focus_distance = sensor.number("focus_distance", camera.far_clip, 0);

    const Vector scale = to_world.linear().colwise().norm();
    const bool rendered = type == "perspective" || type == "thinlens" || type == "orthographic";
    if (type == "orthographic") {
        camera.orthographic = true;
        camera.fov_axis = FovAxis::x;
        camera.extent = 2 * scale.x();
        camera.pixel_aspect = scale.x() / scale.y();
        camera.far_clip += camera.near_clip * (scale.z() - 1);
        camera.near_clip *= scale.z();
    } else {
        read_field_of_view(sensor, camera);
        camera.shift = {sensor.number("principal_point_offset_x", 0), sensor.number("principal_point_offset_y", 0)};
        if (!(to_world.linear() / scale.z()).isUnitary(1e-2)) {
            context_.unsupported(sensor.place_of("to_world"), "unevenly scaled sensor", "an unscaled one");
        }
    }
    if (type == "thinlens") {
        sensor.require("aperture_radius");
        camera.lens_radius = sensor.number("aperture_radius", 0, 0);
        camera.focus_distance = sensor.positive("focus_distance", focus_distance);
    }
    if (Object* const around = sensor.child("medium")) camera.medium = medium(*around);
    if (Object* const film = sensor.child("film")) read_film(*film);
    if (Object* const sampler = sensor.child("sampler")) {
        scene_.defaults.spp = sampler->integer("sample_count", 4, 1, std::numeric_limits<int>::max());
    }
    sensor.ignore({"shutter_open", "shutter_close"});
    if (rendered) return sensor.reject_unread();
    refuse_type(sensor, {"perspective", "thinlens", "orthographic"},
                {"radiancemeter", "irradiancemeter", "distant", "batch", "spherical", "telecentric", "fluencemeter",
                 "perspective_rdist"},
                "a perspective camera");
}

void Importer::read_film(Object& film) {
    SceneDefaults& image = scene_.defaults;
    image.width = film.integer("width", image.width, 1, max_film_side);
    image.height = film.integer("height", image.height, 1, max_film_side);
    crop(film, scene_.camera, image);
    if (Object* const filter = film.child("rfilter")) image.filter = read_filter(*filter);
    if (const std::string format = film.text("pixel_format", "rgb"); !format.starts_with("rgb")) {
        context_.note(fmt::format("the film's pixel format is '{}', but the image is RGB", excerpt(format)));
    }
    const std::vector<std::string> rendered = {"hdrfilm", "ldrfilm", "tiledhdrfilm", "mfilm"};
    if (!std::ranges::contains(rendered, film.type)) {
        return refuse_type(film, rendered, {"specfilm", "transient_hdr_film"}, "an RGB image");
    }
    // How the image is stored and displayed is the caller's choice.
    film.ignore({"file_format", "component_format", "sample_border", "compensate", "banner", "high_quality_edges",
                 "attach_log", "gamma", "exposure", "tonemap_method", "key", "burn", "digits", "variable"});
    film.reject_unread();
}

Filter Importer::read_filter(Object& filter) {
    const std::string& type = filter.type;
    const auto sized = [](FilterType shape, double radius, double a = 0, double b = 0) {
        return Filter{shape, {float(radius), float(radius)}, float(a), float(b)};
    };
    Filter result;
    if (type == "box" || type == "tent") {
        result = type == "box" ? sized(FilterType::box, filter.positive("radius", 0.5))
                               : sized(FilterType::tent, filter.positive("radius", 1));
    } else if (type == "gaussian") {
        const double deviation = filter.positive("stddev", 0.5);
        result = sized(FilterType::gaussian, 4 * deviation, deviation);
    } else if (type == "mitchell") {
        const auto parameter = [&](const char* name, const char* lower) {
            return filter.number(filter.before_version_2 ? lower : name, 1.0 / 3);
        };
        result = sized(FilterType::mitchell, 2, parameter("B", "b"), parameter("C", "c"));
    } else if (type == "catmullrom") {
        result = sized(FilterType::mitchell, 2, 0, 0.5);
    } else if (type == "lanczos") {
        const int lobes = filter.integer("lobes", 3, 1, 64);
        result = sized(FilterType::lanczos, lobes, lobes);
    } else {
        filter.reject_type({"box", "tent", "gaussian", "mitchell", "catmullrom", "lanczos"});
    }
    filter.reject_unread();
    return result;
}

}  // namespace restir::mitsuba
