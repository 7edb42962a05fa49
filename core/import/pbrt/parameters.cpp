#include "core/import/pbrt/parameters.h"

#include <OpenImageIO/strutil.h>
#include <fmt/ranges.h>

#include "core/import/spectrum.h"

namespace restir::pbrt {
namespace {

/// More than any directive has; the limit keeps the searches among them short.
constexpr size_t max_parameters = 1000;

void read_value(Lexer& lexer, Parameter& parameter) {
    if (parameter.type == "bool") {
        const std::string word = lexer.peek() == '"' ? lexer.quoted() : std::string(lexer.word());
        if (word != "true" && word != "false") parameter.fail("must be true or false");
        parameter.integers.push_back(int(word == "true"));
    } else if (parameter.type == "integer") {
        const double value = lexer.number();
        if (value != std::floor(value) || std::abs(value) > INT_MAX)
            parameter.fail(fmt::format("{} is not a 32-bit integer", value));
        parameter.integers.push_back(int32_t(value));
    } else if (parameter.type == "string" || parameter.type == "texture" ||
               (parameter.type == "spectrum" && lexer.peek() == '"')) {
        parameter.strings.push_back(lexer.quoted());
    } else {
        parameter.reals.push_back(float(lexer.number()));
    }
}

Parameter read_parameter(Lexer& lexer) {
    static const std::vector<std::string> types = {"integer",  "float",   "point2", "vector2", "point3",
                                                   "vector3",  "normal3", "bool",   "rgb",     "blackbody",
                                                   "spectrum", "string",  "texture"};
    const std::string declaration = lexer.quoted();
    const std::vector<std::string> words = OIIO::Strutil::splits(declaration);
    if (words.size() != 2)
        lexer.place().fail(fmt::format("expected \"type name\", found \"{}\"", excerpt(declaration)));
    Parameter parameter{words[0], words[1], lexer.place()};
    if (words[0] == "point" || words[0] == "vector" || words[0] == "normal") parameter.type += '3';
    if (parameter.type == "color") parameter.fail("this is pbrt-v3 syntax; convert the file with pbrt --upgrade");
    if (std::ranges::count(types, parameter.type) == 0)
        lexer.place().fail(unknown_name("parameter type", words[0], types));
    if (lexer.accept('[')) {
        while (!lexer.accept(']')) read_value(lexer, parameter);
    } else {
        read_value(lexer, parameter);
    }
    return parameter;
}

}  // namespace

void Parameter::fail(std::string_view cause) const {
    place.fail(fmt::format("\"{} {}\": {}", excerpt(type), excerpt(name), cause));
}

const Parameter& Parameter::sized(size_t count) const {
    const size_t given = reals.size() + integers.size() + strings.size();
    if (given != count) fail(fmt::format("has {} values, but needs {}", given, count));
    return *this;
}

Statement::Statement(std::string statement_kind, Place statement_place, Lexer& lexer)
    : kind(std::move(statement_kind)), place(std::move(statement_place)) {
    while (lexer.peek() == '"') {
        Parameter parameter = read_parameter(lexer);
        if (std::ranges::count(own_, parameter.name, &Parameter::name) > 0) parameter.fail("is given twice");
        if (own_.size() == max_parameters) place.fail(fmt::format("has more than {} parameters", max_parameters));
        own_.push_back(std::move(parameter));
    }
}

void Statement::inherit(const Statement& defaults) {
    for (const auto* list : {&defaults.own_, &defaults.inherited_}) {
        for (const Parameter& parameter : *list) {
            if (std::ranges::count(inherited_, parameter.name, &Parameter::name) == 0) inherited_.push_back(parameter);
        }
    }
    if (inherited_.size() > max_parameters) place.fail(fmt::format("has more than {} parameters", max_parameters));
}

const Parameter* Statement::find(std::string_view name, std::initializer_list<std::string_view> types) {
    asked_.emplace_back(name);
    for (const auto* list : {&own_, &inherited_}) {
        const auto found = std::ranges::find(*list, name, &Parameter::name);
        if (found == list->end()) continue;
        if (std::ranges::count(types, found->type) > 0) return &*found;
        if (list == &own_)
            found->fail(fmt::format("its type must be {}", fmt::join(types.begin(), types.end(), " or ")));
    }
    return nullptr;
}

const Parameter& Statement::require(std::string_view name, std::string_view type) {
    const Parameter* parameter = find(name, {type});
    if (parameter == nullptr) place.fail(fmt::format("'{}' needs \"{} {}\"", excerpt(kind), type, name));
    return *parameter;
}

float Statement::real(std::string_view name, float fallback, float low, float high) {
    const Parameter* parameter = find(name, {"float"});
    if (parameter == nullptr) return fallback;
    const float value = parameter->sized(1).reals[0];
    if (value < low) parameter->fail(fmt::format("{} is below {}", value, low));
    if (value > high) parameter->fail(fmt::format("{} is above {}", value, high));
    return value;
}

float Statement::positive(std::string_view name, float fallback) {
    const float value = real(name, fallback);
    if (value <= 0) require(name, "float").fail("must be positive");
    return value;
}

int Statement::integer(std::string_view name, int fallback, int low, int high) {
    const Parameter* parameter = find(name, {"integer"});
    if (parameter == nullptr) return fallback;
    const int value = parameter->sized(1).integers[0];
    if (value < low || value > high) parameter->fail(fmt::format("{} is not from {} to {}", value, low, high));
    return value;
}

bool Statement::boolean(std::string_view name, bool fallback) {
    const Parameter* parameter = find(name, {"bool"});
    return parameter == nullptr ? fallback : parameter->sized(1).integers[0] != 0;
}

std::string Statement::text(std::string_view name, std::string fallback) {
    const Parameter* parameter = find(name, {"string"});
    if (parameter == nullptr) return fallback;
    return parameter->sized(1).strings[0];
}

std::string Statement::choice(std::string_view name, const std::vector<std::string>& names) {
    std::string value = text(name, names[0]);
    if (std::ranges::count(names, value) == 0) require(name, "string").fail(unknown_name("value", value, names));
    return value;
}

Vector Statement::point(std::string_view name, const Vector& fallback) {
    const Parameter* parameter = find(name, {"point3"});
    return parameter == nullptr ? fallback : Vector(Eigen::Vector3f(parameter->sized(3).reals.data()).cast<double>());
}

void Statement::ignore(std::initializer_list<std::string_view> names) {
    asked_.insert(asked_.end(), names.begin(), names.end());
}

void Statement::finish() const {
    for (const Parameter& parameter : own_) {
        if (std::ranges::count(asked_, parameter.name) == 0)
            parameter.place.fail(unknown_name("parameter", parameter.name, asked_));
    }
}

void Statement::check_kind(std::string_view what, const std::vector<std::string>& kinds) const {
    if (std::ranges::count(kinds, kind) == 0) place.fail(unknown_name(what, kind, kinds));
}

std::filesystem::path Source::file(const Parameter& name) const {
    if (name.sized(1).strings.empty()) name.fail("must be a string");
    return context.find_file(name.strings[0], folder, name.place.text());
}

Rgb Source::color(const Parameter& parameter, Role role) const {
    if (parameter.type == "rgb") {
        const std::vector<float>& values = parameter.sized(3).reals;
        if (std::ranges::min(values) < 0) parameter.fail("cannot be negative");
        if (role == Role::reflectance && std::ranges::max(values) > 1)
            parameter.fail("a reflectance cannot be above 1");
        return {values[0], values[1], values[2]};
    }
    const std::string place = parameter.place.text();
    Spectrum spectrum;
    if (parameter.type == "blackbody") {
        if (parameter.sized(1).reals[0] <= 0) parameter.fail("a temperature must be positive");
        spectrum = blackbody(parameter.reals[0]);
        // pbrt scales Planck's law to a peak of 1; Wien's law gives the peak's radiance.
        const double peak = 4.0957e-15 * std::pow(double(parameter.reals[0]), 5);
        for (SpectrumSample& sample : spectrum) sample.value /= peak;
    } else if (parameter.strings.empty()) {
        spectrum = spectrum_from_pairs({parameter.reals.begin(), parameter.reals.end()}, place);
    } else if (const std::string& name = parameter.sized(1).strings[0];
               is_named_spectrum(name) || name.find_first_of("./\\") == std::string::npos) {
        const Rgb color = named_spectrum(name, place);
        return role == Role::light ? color / luminance(color) : color;
    } else {
        const std::filesystem::path path = file(parameter);
        spectrum = spectrum_from_text(read_file(path), path.string());
    }
    const Rgb color = role == Role::light ? normalized_emission_rgb(spectrum) : reflectance_rgb(spectrum);
    if (!is_finite(color)) parameter.fail("has no finite colour");
    return role == Role::reflectance ? saturate(color) : color;
}

Rgb Source::color(Statement& statement, std::string_view name, float fallback, Role role) const {
    const Parameter* parameter = statement.find(name, {"rgb", "spectrum", "blackbody"});
    return parameter == nullptr ? splat(fallback) : color(*parameter, role);
}

}  // namespace restir::pbrt
