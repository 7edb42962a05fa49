// Numbers, colours and rotations in the native format, each a constant or {"keys": [[seconds, value], …]}.
#pragma once

#include "core/import/json_reader.h"

namespace restir::native {

/// A grey, [r, g, b], or {"blackbody": kelvin} at luminance 1. It is never negative.
Vector read_color(const JsonValue& value, double high = JsonValue::largest);
/// A vector that is not zero.
Vector read_direction(const JsonValue& value);
/// A number for both, or a pair.
Vec2 read_pair(const JsonValue& value);
int read_bounces(const JsonValue& value);
Filter read_filter(const JsonValue& value);

bool has_keys(const JsonValue& value);
/// T is double or Vector, and `read` reads one value.
template <class T>
Animated<T> read_animated(const JsonValue& value, const std::function<T(const JsonValue&)>& read);
Animated<double> animated_number(const JsonValue& value, double low = -JsonValue::largest,
                                 double high = JsonValue::largest);
Animated<Vector> animated_point(const JsonValue& value);
Animated<Vector> animated_color(const JsonValue& value);
/// Degrees about x, then y, then z, or {"axis": …, "angle": degrees}. Keys move the angles, so they can spin.
Animated<Eigen::Quaterniond> animated_rotation(const JsonValue& value);

Json to_json(const Vector& value);
Json to_json(const Animated<Vector>& value);
Json to_json(const Animated<double>& value);

}  // namespace restir::native
