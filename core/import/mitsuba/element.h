// The XML elements of a Mitsuba file, and the values that they spell.
#pragma once

#include <pugixml.hpp>

#include "core/import/mitsuba/document.h"

namespace restir::mitsuba {

/// The values of `$name`.
struct Variables {
    std::map<std::string, std::string> values;
    std::set<std::string> used;

    std::string substitute(std::string_view text, std::string_view place);
};

/// A parsed XML file that knows its line numbers.
class Source {
public:
    Source(const std::filesystem::path& file, ImportContext& import_context);

    pugi::xml_node root() const { return xml_.document_element(); }
    std::string place(ptrdiff_t offset) const;

    const std::filesystem::path path;
    ImportContext& context;
    bool before_version_2 = false;

private:
    pugi::xml_document xml_;
    std::vector<ptrdiff_t> line_starts_;
};

class Element {
public:
    Element(pugi::xml_node node, const Source& source, Variables& variables);

    const std::string_view tag;
    const std::string place;

    std::vector<Element> children() const;
    bool has(const char* attribute) const { return !node_.attribute(attribute).empty(); }
    /// With `$name`s replaced. The attribute must be present.
    std::string text(const char* attribute) const;
    std::string text_if_any(const char* attribute) const { return has(attribute) ? text(attribute) : std::string(); }
    std::vector<double> numbers(const char* attribute) const;
    double number(const char* attribute) const;
    /// From one number or three.
    Vector triple(const char* attribute) const;
    /// From `value`, or else from `x`, `y` and `z`.
    Vector vector(double absent) const;
    /// The product of its children, the first of which acts first.
    Transform transform() const;
    /// Refuses any other attribute.
    void allow(std::initializer_list<std::string_view> attributes) const;

private:
    Transform step() const;
    Transform rotation() const;
    Transform look_at() const;
    Transform matrix() const;

    pugi::xml_node node_;
    const Source& source_;
    Variables& variables_;
};

}  // namespace restir::mitsuba
