// Scalars, small vectors, frames and affine maps for kernel code.
#pragma once

#include "core/device/marker.h"

namespace restir {

constexpr float pi = 3.14159265358979323846F;
constexpr float inv_pi = 1 / pi;
/// Stands for an unbounded distance. It is finite, so products with zero stay zero.
constexpr float far_away = 1e30F;
constexpr float one_below = 0x1.fffffep-1F;

RESTIR_HD int min(int a, int b) { return a < b ? a : b; }
RESTIR_HD int max(int a, int b) { return a > b ? a : b; }
RESTIR_HD int clamp(int x, int low, int high) { return min(max(x, low), high); }
RESTIR_HD float clamp(float x, float low, float high) { return min(max(x, low), high); }
RESTIR_HD float saturate(float x) { return clamp(x, 0.0F, 1.0F); }
RESTIR_HD float square(float x) { return x * x; }
RESTIR_HD float safe_sqrt(float x) { return sqrtf(max(x, 0.0F)); }
RESTIR_HD float mix(float a, float b, float t) { return a + (b - a) * t; }
RESTIR_HD bool is_finite(float x) { return (float_bits(x) & 0x7f800000U) != 0x7f800000U; }

/// `first` + `rest`₀ · x + `rest`₁ · x² + …
template <class... Rest>
RESTIR_HD float polynomial([[maybe_unused]] float x, float first, Rest... rest) {
    if constexpr (sizeof...(rest) == 0)
        return first;
    else
        return first + x * polynomial(x, rest...);
}

struct Vec2 {
    RESTIR_IN_REGISTERS float x, y;
};

RESTIR_HD Vec2 operator+(Vec2 a, Vec2 b) { return {a.x + b.x, a.y + b.y}; }
RESTIR_HD Vec2 operator-(Vec2 a, Vec2 b) { return {a.x - b.x, a.y - b.y}; }
RESTIR_HD Vec2 operator*(Vec2 a, float s) { return {a.x * s, a.y * s}; }
RESTIR_HD float dot(Vec2 a, Vec2 b) { return a.x * b.x + a.y * b.y; }
RESTIR_HD float cross(Vec2 a, Vec2 b) { return a.x * b.y - a.y * b.x; }
RESTIR_HD float length(Vec2 a) { return sqrtf(dot(a, a)); }

struct Vec3 {
    RESTIR_IN_REGISTERS float x, y, z;

    RESTIR_HD float operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
    bool operator==(const Vec3&) const = default;
};

/// Linear Rec. 709.
using Rgb = Vec3;

RESTIR_HD Vec3 splat(float s) { return {s, s, s}; }
RESTIR_HD Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
RESTIR_HD Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
RESTIR_HD Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
RESTIR_HD Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
RESTIR_HD Vec3 operator/(Vec3 a, Vec3 b) { return {a.x / b.x, a.y / b.y, a.z / b.z}; }
RESTIR_HD Vec3 operator*(Vec3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
RESTIR_HD Vec3 operator/(Vec3 a, float s) { return a * (1 / s); }
RESTIR_HD Vec3& operator+=(Vec3& a, Vec3 b) { return a = a + b; }
RESTIR_HD Vec3& operator*=(Vec3& a, Vec3 b) { return a = a * b; }
RESTIR_HD Vec3& operator*=(Vec3& a, float s) { return a = a * s; }
RESTIR_HD float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
RESTIR_HD Vec3 cross(Vec3 a, Vec3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
RESTIR_HD float length_squared(Vec3 a) { return dot(a, a); }
RESTIR_HD float length(Vec3 a) { return sqrtf(dot(a, a)); }
RESTIR_HD Vec3 normalize(Vec3 a) { return a / length(a); }
RESTIR_HD Vec3 min(Vec3 a, Vec3 b) { return {min(a.x, b.x), min(a.y, b.y), min(a.z, b.z)}; }
RESTIR_HD Vec3 max(Vec3 a, Vec3 b) { return {max(a.x, b.x), max(a.y, b.y), max(a.z, b.z)}; }
RESTIR_HD Vec3 abs(Vec3 a) { return {fabsf(a.x), fabsf(a.y), fabsf(a.z)}; }
RESTIR_HD Vec3 exp(Vec3 a) { return {expf(a.x), expf(a.y), expf(a.z)}; }
RESTIR_HD Vec3 mix(Vec3 a, Vec3 b, float t) { return a + (b - a) * t; }
RESTIR_HD Vec3 saturate(Vec3 a) { return min(max(a, splat(0)), splat(1)); }
RESTIR_HD float max_component(Vec3 a) { return max(a.x, max(a.y, a.z)); }
RESTIR_HD float mean(Vec3 a) { return (a.x + a.y + a.z) * (1.0F / 3); }
RESTIR_HD float luminance(Rgb c) { return 0.212671F * c.x + 0.715160F * c.y + 0.072169F * c.z; }
RESTIR_HD bool is_black(Rgb c) { return c.x == 0 && c.y == 0 && c.z == 0; }
RESTIR_HD bool is_finite(Vec3 a) { return is_finite(a.x + a.y + a.z); }
/// `n` or its opposite, whichever is on the side of `side`.
RESTIR_HD Vec3 facing(Vec3 n, Vec3 side) { return n * copysignf(1.0F, dot(n, side)); }

/// The unit vector along `a`, or `fallback` where `a` is too short to have a direction.
RESTIR_HD Vec3 normalize_or(Vec3 a, Vec3 fallback) {
    const float squared = dot(a, a);
    return squared > 1e-36F ? a / sqrtf(squared) : fallback;
}

struct Vec4 {
    Vec3 xyz;
    float w;
};

/// An orthonormal basis.
struct Frame {
    Vec3 x, y, z;

    RESTIR_HD Vec3 to_local(Vec3 v) const { return {dot(v, x), dot(v, y), dot(v, z)}; }
    RESTIR_HD Vec3 to_world(Vec3 v) const { return x * v.x + y * v.y + z * v.z; }
};

/// Any right-handed frame whose z is the unit vector `n` (Duff et al. 2017).
RESTIR_HD Frame frame_around(Vec3 n) {
    const float sign = copysignf(1.0F, n.z);
    const float a = -1 / (sign + n.z);
    const float b = n.x * n.y * a;
    return {{1 + sign * n.x * n.x * a, sign * b, -sign * n.x}, {b, sign + n.y * n.y * a, -n.y}, n};
}

/// The right-handed frame whose z is `n` and whose x is nearest to `tangent`.
RESTIR_HD Frame frame_along(Vec3 n, Vec3 tangent) {
    const Vec3 y = cross(n, tangent);
    if (!(length_squared(y) > 1e-10F * length_squared(tangent) + 1e-36F)) return frame_around(n);
    const Vec3 unit_y = normalize(y);
    return {cross(unit_y, n), unit_y, n};
}

/// An affine map, by columns.
struct Affine {
    Vec3 x{1, 0, 0}, y{0, 1, 0}, z{0, 0, 1}, origin{};

    RESTIR_HD Vec3 vector(Vec3 v) const { return x * v.x + y * v.y + z * v.z; }
    RESTIR_HD Vec3 point(Vec3 p) const { return vector(p) + origin; }
    /// Applies the transpose. That of a map's inverse carries normals along the map.
    RESTIR_HD Vec3 transposed(Vec3 v) const { return {dot(x, v), dot(y, v), dot(z, v)}; }
    RESTIR_HD float determinant() const { return dot(x, cross(y, z)); }
    /// An object whose transform is not, as with a scale of zero, is hidden.
    bool is_invertible() const { return is_finite(1 / determinant()); }
};

struct Box {
    Vec3 low{far_away, far_away, far_away}, high{-far_away, -far_away, -far_away};

    RESTIR_HD void add(Vec3 p) { add(Box{p, p}); }
    RESTIR_HD void add(const Box& other) {
        low = min(low, other.low);
        high = max(high, other.high);
    }
    RESTIR_HD bool empty() const { return low.x > high.x; }
    RESTIR_HD Vec3 center() const { return (low + high) * 0.5F; }
    RESTIR_HD Vec3 size() const { return high - low; }
};

/// A box that holds the image of `box`, rounding included.
RESTIR_HD Box transformed(const Affine& map, const Box& box) {
    const Vec3 center = map.point(box.center());
    const Vec3 half = box.size() * 0.5F;
    Vec3 reach = abs(map.x) * half.x + abs(map.y) * half.y + abs(map.z) * half.z;
    reach += splat(max_component(abs(center) + abs(map.origin) + reach) * 0x1p-21F);
    return {center - reach, center + reach};
}

}  // namespace restir
