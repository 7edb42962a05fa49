#include "core/scene/flat_camera.h"

#include <numbers>

#include "core/math/cdf.h"

namespace restir {
namespace {

double sinc(double x) { return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x); }

/// At `x` ≥ 0 pixels from the centre.
double filter_value(const Filter& filter, double x, double radius) {
    if (filter.type == FilterType::lanczos) return sinc(x) * sinc(x / filter.a);
    if (filter.type == FilterType::gaussian) {
        const auto bell = [&](double at) { return std::exp(-at * at / (2.0 * filter.a * filter.a)); };
        return bell(x) - bell(radius);
    }
    // Mitchell and Netravali 1988.
    const double t = 2 * x / radius;
    const double b = filter.a;
    const double c = filter.b;
    if (t < 1) return ((12 - 9 * b - 6 * c) * t + (-18 + 12 * b + 6 * c)) * t * t + (6 - 2 * b);
    return (((-b - 6 * c) * t + (6 * b + 30 * c)) * t + (-12 * b - 48 * c)) * t + (8 * b + 24 * c);
}

double spanned_length(FovAxis axis, double width, double height) {
    switch (axis) {
        case FovAxis::x: return width;
        case FovAxis::y: return height;
        case FovAxis::smaller: return std::min(width, height);
        case FovAxis::larger: return std::max(width, height);
        default: return std::hypot(width, height);
    }
}

}  // namespace

std::vector<float> filter_table(const Filter& filter) {
    constexpr int bins = FilterView::bins;
    std::vector<float> table;
    if (filter.type <= FilterType::tent) return table;
    for (const double radius : {filter.radius.x, filter.radius.y}) {
        std::vector<double> values(bins);
        std::vector<double> sizes(bins);
        for (int i = 0; i < bins; ++i) {
            values[i] = filter_value(filter, std::abs((2 * i + 1.0) / bins - 1) * radius, radius);
            sizes[i] = std::abs(values[i]);
        }
        table.resize(table.size() + bins + 1);
        const double weight =
            fill_cdf(sizes, &table[table.size() - bins - 1]) / std::accumulate(values.begin(), values.end(), 0.0);
        for (const double value : values)
            table.push_back(std::isfinite(weight) ? float(std::copysign(weight, value)) : 1);
    }
    return table;
}

CameraView flatten_camera(const Camera& camera, const Transform& pose, double time, int width, int height) {
    const double span =
        camera.orthographic ? camera.extent : 2 * std::tan(camera.fov.at(time) * std::numbers::pi / 360);
    const double pixel_height = span / spanned_length(camera.fov_axis, width * camera.pixel_aspect, height);
    const double pixel_width = pixel_height * camera.pixel_aspect;
    const Affine frame = to_affine(pose);
    CameraView view{};
    view.axes = {frame.x, -frame.y, -frame.z};
    view.position = frame.origin;
    view.corner = {float((camera.shift.x() - 0.5) * width * pixel_width),
                   float((camera.shift.y() - 0.5) * height * pixel_height)};
    view.pixel_size = {float(pixel_width), float(pixel_height)};
    view.width = width;
    view.height = height;
    view.orthographic = camera.orthographic;
    view.lens_radius = float(camera.lens_radius.at(time));
    view.focus_distance = max(float(camera.focus_distance.at(time)), 1e-18F);
    view.near_clip = float(camera.near_clip);
    view.far_clip = float(std::min(camera.far_clip, double(far_away)));
    view.gain = float(camera.gain);
    return view;
}

bool same_view(const CameraView& a, const CameraView& b) {
    const auto fields = [](const CameraView& c) {
        return std::tie(c.axes.x, c.axes.y, c.axes.z, c.position, c.corner.x, c.corner.y, c.pixel_size.x,
                        c.pixel_size.y, c.orthographic, c.lens_radius, c.focus_distance, c.near_clip, c.far_clip,
                        c.gain);
    };
    return fields(a) == fields(b);
}

}  // namespace restir
