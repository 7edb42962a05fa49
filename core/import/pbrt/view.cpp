#include "core/import/pbrt/view.h"

#include <numbers>

namespace restir::pbrt {

View::View(const Source& source) : source_(source), defaults_(source.context.scene.defaults) {
    defaults_ = {.max_bounces = 5, .spp = 16, .filter = Filter::named("gaussian")};
}

void View::read_camera(Statement statement, const Transform& camera_to_world) {
    statement.check_kind("camera", {"perspective", "orthographic", "spherical", "realistic"});
    camera_ = std::move(statement);
    camera_to_world_ = camera_to_world;
}

void View::read_film(Statement& statement) {
    statement.check_kind("film", {"rgb", "gbuffer", "spectral"});
    resolution_ = {statement.integer("xresolution", 1280, 1, max_film_side),
                   statement.integer("yresolution", 720, 1, max_film_side)};
    Eigen::Array22d edges;  // a column for x and one for y
    edges << 0, 0, resolution_.x(), resolution_.y();
    if (const Parameter* bounds = statement.find("pixelbounds", {"integer"})) {
        edges = Eigen::Array22i(bounds->sized(4).integers.data()).cast<double>();
    }
    if (const Parameter* crop = statement.find("cropwindow", {"float"})) {
        edges = (Eigen::Array22f(crop->sized(4).reals.data()).rowwise() * resolution_.cast<float>().transpose())
                    .ceil()
                    .cast<double>();
    }
    edges = edges.max(0).min(max_film_side);
    crop_low_ = edges.colwise().minCoeff().transpose().cast<int>();
    crop_high_ = edges.colwise().maxCoeff().transpose().cast<int>().min(resolution_);
    if ((crop_high_ <= crop_low_).any()) statement.place.fail("the film's crop holds no pixels");

    iso_ = statement.real("iso", 100, 0);
    if (statement.text("sensor", "cie1931") != "cie1931")
        source_.unsupported(statement.place, "camera sensor response", "cie1931");
    if (statement.real("whitebalance", 0) != 0) source_.unsupported(statement.place, "white balance", "none");
    if (statement.real("maxcomponentvalue", far_away) < far_away) {
        source_.unsupported(statement.place, "clamping of samples (maxcomponentvalue)", "no clamping");
    }
    statement.ignore({"filename", "savefp16", "diagonal", "coordinatesystem", "nbuckets", "lambdamin", "lambdamax"});
    statement.finish();
}

void View::read_filter(Statement& statement) {
    statement.check_kind("filter", {"gaussian", "box", "triangle", "mitchell", "sinc"});
    const std::string& kind = statement.kind;
    Filter& filter = defaults_.filter;
    filter = Filter::named(kind == "triangle" ? "tent" : kind == "sinc" ? "lanczos" : kind);
    const float radius = kind == "triangle" ? 2 : kind == "sinc" ? 4 : filter.radius.x;
    filter.radius = {statement.positive("xradius", radius), statement.positive("yradius", radius)};
    if (kind == "gaussian") filter.a = statement.positive("sigma", filter.a);
    if (kind == "sinc") filter.a = statement.positive("tau", filter.a);
    if (kind == "mitchell") {
        filter.a = statement.real("B", filter.a);
        filter.b = statement.real("C", filter.b);
    }
    statement.finish();
}

void View::read_sampler(Statement& statement) {
    statement.check_kind("sampler",
                         {"zsobol", "halton", "independent", "paddedsobol", "pmj02bn", "sobol", "stratified"});
    defaults_.spp = statement.kind == "stratified"
                        ? statement.integer("xsamples", 4, 1, 1 << 15) * statement.integer("ysamples", 4, 1, 1 << 15)
                        : statement.integer("pixelsamples", 16, 1);
    statement.ignore({"seed", "randomization", "jitter"});
    statement.finish();
}

void View::read_integrator(Statement& statement) {
    defaults_.max_bounces = std::min(statement.integer("maxdepth", 5, 0), SceneDefaults::most_bounces);
}

void View::read_option(Statement& statement) {
    centered_ = statement.boolean("disablepixeljitter", centered_);
    if (statement.boolean("forcediffuse", false))
        source_.unsupported(statement.place, "forcediffuse", "the materials as they are");
    statement.ignore({"disabletexturefiltering", "disablewavelengthjitter", "displacementedgescale",
                      "msereferenceimage", "msereferenceout", "pixelstats", "rendercoordsys", "seed", "wavefront"});
    statement.finish();
}

Eigen::AlignedBox2d View::window(bool& reshaped) {
    const float own_aspect = float(resolution_.x()) / float(resolution_.y());
    const double aspect = camera_ ? camera_->positive("frameaspectratio", own_aspect) : own_aspect;
    Eigen::Array2d high = aspect > 1 ? Eigen::Array2d(aspect, 1) : Eigen::Array2d(1, 1 / aspect);
    Eigen::Array2d low = -high;
    const Parameter* screen = camera_ ? camera_->find("screenwindow", {"float"}) : nullptr;
    if (screen != nullptr) {
        const std::vector<float>& edges = screen->sized(4).reals;
        low = {edges[0], edges[2]};
        high = {edges[1], edges[3]};
        if ((high <= low).any()) screen->fail("must be left, right, bottom and top, each pair rising");
    }
    reshaped = screen != nullptr || aspect != own_aspect || (crop_high_ - crop_low_ != resolution_).any();
    const auto at = [&](int x, int y) {
        return Eigen::Vector2d(low +
                               (high - low) * Eigen::Array2d(x, resolution_.y() - y) / resolution_.cast<double>());
    };
    return {at(crop_low_.x(), crop_high_.y()), at(crop_high_.x(), crop_low_.y())};
}

void View::finish() {
    defaults_.width = crop_high_.x() - crop_low_.x();
    defaults_.height = crop_high_.y() - crop_low_.y();
    if (centered_) defaults_.filter = Filter::named("center");
    Camera& camera = source_.context.scene.camera;
    camera.place(camera_to_world_);
    camera.gain = iso_ / 100;
    bool reshaped = false;
    const Eigen::AlignedBox2d view = window(reshaped);

    // A scale in the camera's transform stretches the view, and the lens with it.
    const Vector scale = camera_to_world_.linear().colwise().norm();
    double fov = 90;
    if (camera_) {
        Statement& statement = *camera_;
        if (!camera_to_world_.linear().colwise().normalized().isUnitary(1e-2)) {
            source_.unsupported(statement.place, "sheared camera", "a square one");
        }
        camera.orthographic = statement.kind == "orthographic";
        if (!camera.orthographic) fov = statement.real("fov", 90, 1e-6F, 179.999F);
        camera.lens_radius = statement.real("lensradius", 0, 0) * scale.y();
        camera.focus_distance = statement.positive("focaldistance", 1e6F) * scale.z();
        camera.gain *= std::abs(statement.real("shutterclose", 1) - statement.real("shutteropen", 0));
        if (statement.kind == "spherical" || statement.kind == "realistic") {
            source_.unsupported(statement.place, statement.kind + " camera", "a perspective one");
        } else {
            statement.finish();
        }
    }
    const bool stretched = std::abs(scale.x() / scale.y() - 1) > 1e-4;
    // Unless the window is special, the field of view stays on the shorter side at any image size.
    camera.fov_axis = reshaped || stretched ? FovAxis::y : FovAxis::smaller;
    const double half_size = (camera.fov_axis == FovAxis::y ? view.sizes().y() / 2 : 1) * scale.y();
    constexpr double half_degree = std::numbers::pi / 360;
    camera.extent = 2 * half_size;
    camera.fov = std::atan(std::tan(fov * half_degree) * half_size / scale.z()) / half_degree;
    if (camera.fov_axis == FovAxis::y) {
        camera.pixel_aspect = view.sizes().x() * scale.x() / defaults_.width / (2 * half_size / defaults_.height);
        camera.shift = {view.center().x() / view.sizes().x(), -view.center().y() / view.sizes().y()};
    }
}

}  // namespace restir::pbrt
