#pragma once

#include "core/scene/animation.h"
#include "core/scene/kinds.h"

namespace restir {

/// The image dimension that a field of view or an orthographic extent spans.
enum class FovAxis : uint8_t { x, y, smaller, larger, diagonal };

/// Right-handed: image right is (target − position) × up, unless `mirrored`.
struct Camera {
    int32_t node = -1;  ///< the space of `position`, `target` and `up`; −1 for the world
    Animated<Vector> position{Vector::Zero()};
    Animated<Vector> target{Vector(0, 0, -1)};
    Animated<Vector> up{Vector(0, 1, 0)};
    bool mirrored = false;

    bool orthographic = false;
    Animated<double> fov{45.0};  ///< full angle in degrees
    double extent = 2;           ///< full size of an orthographic view, in scene units
    FovAxis fov_axis = FovAxis::y;
    double pixel_aspect = 1;  ///< a pixel's width over its height
    Eigen::Vector2d shift =
        Eigen::Vector2d::Zero();  ///< of the window, rightwards and down, in image widths and heights

    Animated<double> lens_radius{0.0};
    Animated<double> focus_distance{1.0};       ///< along the axis
    double near_clip = 0, far_clip = far_away;  ///< along the axis; they limit camera rays only
    double gain = 1;                            ///< multiplies the image
    int32_t medium = -1;                        ///< the medium that it stands in, if that is not a nested one

    /// Sets the pose from a frame whose columns are image right, image up, the viewing direction and the position.
    void place(const Transform& right_up_forward);
};

/// A separable pixel filter. It is importance-sampled, so each sample belongs to one pixel.
struct Filter {
    FilterType type = FilterType::box;
    Vec2 radius{0.5F, 0.5F};  ///< in pixels
    float a = 0, b = 0;       ///< `gaussian`: a = σ. `mitchell`: B and C. `lanczos`: a = τ.

    /// box (radius 0.5), tent (1), gaussian (σ 0.5, radius 1.5), center, mitchell (2) or lanczos (3). Throws
    /// InputError.
    static Filter named(std::string_view name);
    std::string name() const;
};

}  // namespace restir
