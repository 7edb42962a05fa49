#include "core/import/mitsuba/document.h"

namespace restir::mitsuba {
namespace {

template <class Value>
Value get(Object& object, std::string_view name, Value absent, std::string_view expected) {
    const Property* const property = object.find(name);
    if (property == nullptr) return absent;
    if (const Value* value = std::get_if<Value>(&property->value)) return *value;
    reject_value(*property, expected);
}

}  // namespace

void reject_value(const Property& property, std::string_view expected) {
    throw InputError("{}: '{}' must be {}", property.place, excerpt(property.name), expected);
}

Property* Object::find(std::string_view name) {
    if (!std::ranges::contains(asked, name)) asked.emplace_back(name);
    Property* found = nullptr;
    for (Property& property : properties) {
        if (property.name != name) continue;
        if (found != nullptr) throw InputError("{}: '{}' is given twice", property.place, name);
        property.read = true;
        found = &property;
    }
    return found;
}

const std::string& Object::place_of(std::string_view name) {
    const Property* const property = find(name);
    return property != nullptr ? property->place : place;
}

bool Object::flag(std::string_view name, bool absent) { return get(*this, name, absent, "a <boolean>"); }

double Object::number(std::string_view name, double absent, double low, double high) {
    const double value = get(*this, name, absent, "a <float>");
    if (has(name) && (value < low || value > high)) {
        reject_value(*find(name), high < far_away ? fmt::format("from {} to {}, not {}", low, high, value)
                                                  : fmt::format("at least {}, not {}", low, value));
    }
    return value;
}

double Object::positive(std::string_view name, double absent) {
    const double value = number(name, absent);
    if (has(name) && !(float(value) > 0)) reject_value(*find(name), fmt::format("positive, not {}", value));
    return value;
}

int Object::integer(std::string_view name, int absent, int low, int high) {
    const double value = get<double>(*this, name, absent, "an <integer>");
    if (has(name) && (value != std::floor(value) || value < low || value > high)) {
        reject_value(*find(name), fmt::format("a whole number from {} to {}, not {}", low, high, value));
    }
    return int(value);
}

std::string Object::text(std::string_view name, std::string_view absent) {
    return get(*this, name, std::string(absent), "a <string>");
}

size_t Object::choice(std::string_view name, const std::vector<std::string>& choices) {
    const std::string value = text(name, choices.front());
    const auto found = std::ranges::find(choices, value);
    if (found == choices.end()) throw InputError("{}: {}", place_of(name), unknown_name(name, value, choices));
    return size_t(found - choices.begin());
}

Vector Object::vector(std::string_view name, const Vector& absent) {
    return get(*this, name, absent, "a <point> or a <vector>");
}

Transform Object::transform(std::string_view name) { return get(*this, name, Transform::Identity(), "a <transform>"); }

void Object::require(std::string_view name) {
    if (!has(name)) throw InputError("{}: {} needs '{}'", place, title(), name);
}

std::vector<Object*> Object::children(std::string_view child_kind) {
    std::vector<Object*> found;
    for (Property& property : properties) {
        Object* const* const object = std::get_if<Object*>(&property.value);
        if (object == nullptr || (*object)->kind != child_kind) continue;
        property.read = true;
        found.push_back(*object);
    }
    return found;
}

Object* Object::child(std::string_view child_kind) {
    const std::vector<Object*> found = children(child_kind);
    if (found.size() > 1) throw InputError("{}: {} takes one {}, not {}", place, title(), child_kind, found.size());
    return found.empty() ? nullptr : found.front();
}

void Object::ignore(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) find(name);
}

void Object::reject_unread() const {
    for (const Property& property : properties) {
        if (property.read) continue;
        if (Object* const* const object = std::get_if<Object*>(&property.value); object && property.name.empty()) {
            throw InputError("{}: {} has no use for {}", property.place, title(), (*object)->title());
        }
        throw InputError("{}: {}: {}", property.place, title(), unknown_name("property", property.name, asked));
    }
}

void Object::reject_type(const std::vector<std::string>& valid) const {
    throw InputError("{}: {}", place, unknown_name(kind + " type", type, valid));
}

std::string Object::title() const { return type.empty() ? kind : fmt::format("{} '{}'", kind, excerpt(type)); }

}  // namespace restir::mitsuba
