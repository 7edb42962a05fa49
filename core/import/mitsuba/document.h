// A Mitsuba XML file as a tree of objects with typed properties.
#pragma once

#include <deque>
#include <variant>

#include "core/import/context.h"
#include "core/import/spectrum.h"

namespace restir::mitsuba {

struct Object;

/// What `<rgb>` holds, and `<spectrum>` with one number.
struct RgbValue {
    Rgb rgb;
};
struct FlatSpectrum {
    float value;
};

struct Property {
    std::string name;  ///< in Mitsuba 3's spelling; empty for an unnamed child object
    std::string place;
    std::variant<bool, double, std::string, Vector, Transform, RgbValue, FlatSpectrum, Spectrum, Object*> value;
    bool read = false;
};

/// An element such as `<bsdf type="diffuse">`. The getters throw InputError at a property of the wrong type, and mark
/// what they read, so that `reject_unread` can find what nobody asked for.
struct Object {
    std::string kind, type, id, place;
    bool before_version_2 = false;
    std::filesystem::path folder;  ///< of the file that holds it
    std::vector<Property> properties;
    std::vector<std::string> asked;

    /// Null if it is absent, as are the results of `child`.
    Property* find(std::string_view name);
    bool has(std::string_view name) { return find(name) != nullptr; }
    /// That of the property if it is present, else the object's own.
    const std::string& place_of(std::string_view name);

    bool flag(std::string_view name, bool absent);
    double number(std::string_view name, double absent, double low = -far_away, double high = far_away);
    double positive(std::string_view name, double absent);
    int integer(std::string_view name, int absent, int low, int high);
    std::string text(std::string_view name, std::string_view absent);
    /// The index of the property's text among `choices`; 0 if it is absent.
    size_t choice(std::string_view name, const std::vector<std::string>& choices);
    Vector vector(std::string_view name, const Vector& absent);
    Transform transform(std::string_view name);
    /// Throws unless it is present.
    void require(std::string_view name);

    /// The children of a kind, whatever their names.
    std::vector<Object*> children(std::string_view child_kind);
    Object* child(std::string_view child_kind);

    /// For properties that do not change the expected image.
    void ignore(std::initializer_list<std::string_view> names);
    void reject_unread() const;
    /// Refuses its type as unknown, and names the nearest valid one.
    [[noreturn]] void reject_type(const std::vector<std::string>& valid) const;
    /// Such as "bsdf 'diffuse'".
    std::string title() const;
};

[[noreturn]] void reject_value(const Property& property, std::string_view expected);

/// The objects of a scene file and of those that it includes, with `$name`s and references resolved.
struct Document {
    std::deque<Object> objects;                  ///< the scene first
    std::vector<std::filesystem::path> folders;  ///< where files are looked for: the scene's, then those of `<path>`

    /// Looks in `folders` and then in `own`, the folder of the file that names it.
    std::filesystem::path find_file(const std::string& name, const std::filesystem::path& own, std::string_view place,
                                    ImportContext& context) const;
};

Document read_document(const std::filesystem::path& file, ImportContext& context);

/// Any unit vectors x and y that make a right-handed frame with the unit vector z; the same as Mitsuba picks.
Eigen::Matrix3d basis_around(const Vector& z);

}  // namespace restir::mitsuba
