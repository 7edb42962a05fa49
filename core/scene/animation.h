// Keyframed values and the hierarchy of transforms that they move.
#pragma once

#include <Eigen/Geometry>
#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "core/math/vec.h"

namespace restir {

using Vector = Eigen::Vector3d;
using Transform = Eigen::Affine3d;

inline Vec3 to_vec3(const Vector& v) { return {float(v.x()), float(v.y()), float(v.z())}; }
inline Vector to_vector(Vec3 v) { return {v.x, v.y, v.z}; }
Affine to_affine(const Transform& transform);

enum class Interpolation : uint8_t { step, linear, cubic };

template <class T>
struct Keys {
    std::vector<double> times;  ///< seconds, strictly rising; not empty
    std::vector<T> values;
    Interpolation interpolation = Interpolation::linear;
    std::vector<T> in_tangents, out_tangents;  ///< per second; `cubic` (Hermite) only
};

/// A constant, or keys. Outside the keys' span the nearest one holds. T is double, Vector or Eigen::Quaterniond.
template <class T>
struct Animated {
    T value;
    std::shared_ptr<const Keys<T>> keys;

    Animated(const T& constant) : value(constant) {}  // NOLINT(google-explicit-constructor): a constant is a track
    explicit Animated(Keys<T> track)
        : value(track.values.front()), keys(std::make_shared<const Keys<T>>(std::move(track))) {}

    bool moves() const { return keys != nullptr; }
    T at(double time) const { return keys ? interpolate(time) : value; }

private:
    T interpolate(double time) const;
};

/// A transform to the parent's space: translation · rotation · scale · matrix.
struct Node {
    std::string name;
    int32_t parent = -1;  ///< an earlier node, or −1 for the world
    Animated<Vector> translation{Vector::Zero()};
    Animated<Eigen::Quaterniond> rotation{Eigen::Quaterniond::Identity()};
    Animated<Vector> scale{Vector::Ones()};
    Transform matrix = Transform::Identity();

    bool moves() const { return translation.moves() || rotation.moves() || scale.moves(); }
    Transform at(double time) const;
};

}  // namespace restir
