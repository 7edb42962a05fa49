#include "core/scene/animation.h"

namespace restir {
namespace {

using Quaternion = Eigen::Quaterniond;

double numbers(double value) { return value; }
Vector numbers(const Vector& value) { return value; }
Eigen::Vector4d numbers(const Quaternion& value) { return value.coeffs(); }

}  // namespace

template <class T>
T Animated<T>::interpolate(double time) const {
    const auto& [times, values, interpolation, in_tangents, out_tangents] = *keys;
    if (time <= times.front()) return values.front();
    if (time >= times.back()) return values.back();
    const size_t next = std::ranges::upper_bound(times, time) - times.begin();
    const size_t last = next - 1;
    if (interpolation == Interpolation::step) return values[last];
    const double span = times[next] - times[last];
    const double t = (time - times[last]) / span;
    constexpr bool is_rotation = std::is_same_v<T, Quaternion>;
    if (interpolation == Interpolation::linear) {
        if constexpr (is_rotation) {
            return values[last].slerp(t, values[next]);
        } else {
            return values[last] + (values[next] - values[last]) * t;
        }
    }
    const double s = 1 - t;
    T result(numbers(values[last]) * (s * s * (1 + 2 * t)) + numbers(values[next]) * (t * t * (1 + 2 * s)) +
             numbers(out_tangents[last]) * (span * t * s * s) - numbers(in_tangents[next]) * (span * t * t * s));
    if constexpr (is_rotation) result.normalize();
    return result;
}

template struct Animated<double>;
template struct Animated<Vector>;
template struct Animated<Quaternion>;

Transform Node::at(double time) const {
    Transform placed;
    placed.fromPositionOrientationScale(translation.at(time), rotation.at(time).normalized(), scale.at(time));
    return placed * matrix;
}

Affine to_affine(const Transform& transform) {
    const auto column = [&](int i) { return to_vec3(transform.matrix().col(i).head<3>()); };
    return {column(0), column(1), column(2), column(3)};
}

}  // namespace restir
