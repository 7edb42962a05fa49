#include "core/import/native/values.h"

#include <numbers>

#include "core/import/spectrum.h"

namespace restir::native {
namespace {

using Quaternion = Eigen::Quaterniond;

const std::vector<std::string> interpolation_names = {"step", "linear", "cubic"};

/// The harmonic mean of two slopes, or 0 at a peak. A Hermite curve with such tangents never overshoots its keys
/// (Fritsch and Butland 1984), so an intensity stays positive.
double tangent(double before, double after) { return before * after > 0 ? 2 * before * after / (before + after) : 0; }
Vector tangent(const Vector& before, const Vector& after) {
    return before.binaryExpr(after, [](double a, double b) { return tangent(a, b); });
}

template <class T>
void add_tangents(Keys<T>& keys) {
    const auto slope = [&](size_t i) -> T {
        return (keys.values[i + 1] - keys.values[i]) / (keys.times[i + 1] - keys.times[i]);
    };
    keys.in_tangents.assign(keys.times.size(), T(keys.values[0] * 0));
    for (size_t i = 1; i + 1 < keys.times.size(); ++i) keys.in_tangents[i] = tangent(slope(i - 1), slope(i));
    keys.out_tangents = keys.in_tangents;
}

Quaternion turn(double degrees, const Vector& axis) {
    return Quaternion(Eigen::AngleAxisd(degrees * std::numbers::pi / 180, axis));
}

/// Quaternion keys take the shortest way round, so moving angles are followed in small steps.
template <class T, class ToRotation>
Animated<Quaternion> follow_angles(const Animated<T>& angles, const JsonValue& source, ToRotation to_rotation) {
    if (!angles.moves()) return to_rotation(angles.value);
    constexpr double degrees_a_step = 2;
    constexpr size_t max_steps = 2'000'000;
    const Keys<T>& given = *angles.keys;
    Keys<Quaternion> keys;
    if (given.interpolation == Interpolation::step) keys.interpolation = Interpolation::step;
    for (size_t i = 0; i < given.times.size(); ++i) {
        double steps = 1;
        const size_t next = std::min(i + 1, given.times.size() - 1);
        if (next != i && given.interpolation != Interpolation::step) {
            const double change =
                Eigen::Vector<double, std::is_same_v<T, double> ? 1 : 3>(given.values[next] - given.values[i]).norm();
            steps =
                std::max(std::ceil(change / degrees_a_step), given.interpolation == Interpolation::cubic ? 64.0 : 1.0);
        }
        if (double(keys.times.size()) + steps > max_steps) {
            source.fail(fmt::format("turns by more than the limit of {} degrees", max_steps * degrees_a_step));
        }
        for (int step = 0; step < int(steps); ++step) {
            const double time = std::lerp(given.times[i], given.times[next], step / steps);
            if (!keys.times.empty() && time <= keys.times.back()) continue;
            keys.times.push_back(time);
            keys.values.push_back(to_rotation(angles.at(time)));
        }
    }
    return Animated<Quaternion>(std::move(keys));
}

Json plain_json(double value) { return value; }
Json plain_json(const Vector& value) { return to_json(value); }

template <class T>
Json track_to_json(const Animated<T>& track) {
    if (!track.moves()) return plain_json(track.value);
    Json keys = Json::array();
    for (size_t i = 0; i < track.keys->times.size(); ++i) {
        keys.push_back(Json::array({track.keys->times[i], plain_json(track.keys->values[i])}));
    }
    return {{"keys", keys}, {"interpolation", interpolation_names[size_t(track.keys->interpolation)]}};
}

}  // namespace

Vector read_color(const JsonValue& value, double high) {
    if (value.json().is_number()) return Vector::Constant(value.number(0, high));
    if (value.json().is_array()) return value.numbers<3>(0, high);
    if (!value.json().is_object() || high < JsonValue::largest) value.expected("a number or [r, g, b]");
    JsonObject object(value);
    const auto temperature = object.find("blackbody");
    const auto luminance = object.find("luminance");
    object.find("keys");  // the likeliest meaning of a misspelt key here
    object.finish();
    const double kelvin = (temperature ? *temperature : value.at("blackbody")).number(100, 1e6);
    return to_vector(normalized_emission_rgb(blackbody(kelvin))) * (luminance ? luminance->number(0) : 1);
}

Vector read_direction(const JsonValue& value) {
    Vector direction = value.numbers<3>();
    if (!(direction.norm() > 0)) value.fail("a direction cannot be zero");
    return direction;
}

Vec2 read_pair(const JsonValue& value) {
    if (value.json().is_number()) return {float(value.number()), float(value.number())};
    const Eigen::Vector2d pair = value.numbers<2>();
    return {float(pair.x()), float(pair.y())};
}

int read_bounces(const JsonValue& value) { return int(value.integer(0, SceneDefaults::most_bounces)); }

Filter read_filter(const JsonValue& value) {
    const std::string& name = value.text();
    try {
        return Filter::named(name);
    } catch (const InputError& error) {
        value.fail(error.what());
    }
}

bool has_keys(const JsonValue& value) { return value.json().contains("keys"); }

template <class T>
Animated<T> read_animated(const JsonValue& value, const std::function<T(const JsonValue&)>& read) {
    if (!has_keys(value)) return read(value);
    JsonObject object(value);
    Keys<T> keys;
    const JsonValue list = object.at("keys");
    if (const auto how = object.find("interpolation"))
        keys.interpolation = Interpolation(how->choice(interpolation_names));
    object.finish();
    if (list.size() == 0) list.expected("at least one [seconds, value]");
    for (size_t i = 0; i < list.size(); ++i) {
        const JsonValue key = list[i];
        key.size(2);
        keys.times.push_back(key.number_at(0));
        if (i > 0 && keys.times[i] <= keys.times[i - 1]) key.fail("each key's time must be later than the last");
        keys.values.push_back(read(key[1]));
    }
    if (keys.times.size() == 1) return keys.values[0];
    if (keys.interpolation == Interpolation::cubic) add_tangents(keys);
    return Animated<T>(std::move(keys));
}

template Animated<double> read_animated(const JsonValue&, const std::function<double(const JsonValue&)>&);
template Animated<Vector> read_animated(const JsonValue&, const std::function<Vector(const JsonValue&)>&);

Animated<double> animated_number(const JsonValue& value, double low, double high) {
    return read_animated<double>(value, [&](const JsonValue& one) { return one.number(low, high); });
}

Animated<Vector> animated_point(const JsonValue& value) {
    return read_animated<Vector>(value, [](const JsonValue& one) { return one.numbers<3>(); });
}

Animated<Vector> animated_color(const JsonValue& value) {
    return read_animated<Vector>(value, [](const JsonValue& one) { return read_color(one); });
}

Animated<Quaternion> animated_rotation(const JsonValue& value) {
    if (!value.json().is_object() || has_keys(value)) {
        return follow_angles(animated_point(value), value, [](const Vector& degrees) {
            return turn(degrees.z(), Vector::UnitZ()) * turn(degrees.y(), Vector::UnitY()) *
                   turn(degrees.x(), Vector::UnitX());
        });
    }
    JsonObject object(value);
    const Vector axis = read_direction(object.at("axis")).normalized();
    const Animated<double> angle = animated_number(object.at("angle"));
    object.finish();
    return follow_angles(angle, value, [&](double degrees) { return turn(degrees, axis); });
}

Json to_json(const Vector& value) { return {value.x(), value.y(), value.z()}; }
Json to_json(const Animated<Vector>& value) { return track_to_json(value); }
Json to_json(const Animated<double>& value) { return track_to_json(value); }

}  // namespace restir::native
