// The Stanford polygon format: ASCII and binary, with any property types.
#include <OpenImageIO/strutil.h>

#include <charconv>
#include <cstring>

#include "core/import/context.h"

namespace restir {
namespace {

enum class Type : uint8_t { int8, uint8, int16, uint16, int32, uint32, float32, float64 };
enum class Format : uint8_t { ascii, little_endian, big_endian };

constexpr size_t size_of(Type type) { return std::array<size_t, 8>{1, 1, 2, 2, 4, 4, 4, 8}[size_t(type)]; }

struct Property {
    std::string_view name;
    Type type = Type::float32;
    std::optional<Type> length_type;  ///< of a list
};

struct Element {
    std::string_view name;
    size_t count = 0;
    std::vector<Property> properties;
};

struct Header {
    std::optional<Format> format;
    std::vector<Element> elements;
    std::string_view body;
};

Type parse_type(std::string_view word, std::string_view place) {
    static const std::vector<std::string> names = {"char",  "uchar",  "short",   "ushort", "int",   "uint",
                                                   "float", "double", "int8",    "uint8",  "int16", "uint16",
                                                   "int32", "uint32", "float32", "float64"};
    const auto found = std::ranges::find(names, word);
    if (found == names.end()) throw InputError("{}: {}", place, unknown_name("property type", word, names));
    return Type((found - names.begin()) % 8);
}

void parse_declaration(const std::vector<std::string_view>& words, std::string_view place, Header& header) {
    if (words[0] == "format" && words.size() >= 2) {
        static const std::vector<std::string> names = {"ascii", "binary_little_endian", "binary_big_endian"};
        const auto found = std::ranges::find(names, words[1]);
        if (found == names.end()) throw InputError("{}: {}", place, unknown_name("format", words[1], names));
        header.format = Format(found - names.begin());
    } else if (words[0] == "element" && words.size() == 3) {
        Element& element = header.elements.emplace_back(Element{words[1]});
        const auto [end, error] = std::from_chars(words[2].begin(), words[2].end(), element.count);
        if (error != std::errc() || end != words[2].end() || element.count > max_mesh_elements) {
            throw InputError("{}: '{}' is not a count from 0 to {}", place, excerpt(words[2]), max_mesh_elements);
        }
    } else if (words[0] == "property" && !header.elements.empty() && words.size() == 3) {
        header.elements.back().properties.push_back({words[2], parse_type(words[1], place)});
    } else if (words[0] == "property" && !header.elements.empty() && words.size() == 5 && words[1] == "list") {
        header.elements.back().properties.push_back(
            {words[4], parse_type(words[3], place), parse_type(words[2], place)});
    } else if (words[0] != "comment" && words[0] != "obj_info") {
        throw InputError("{}: malformed header line that starts with '{}'", place, excerpt(words[0]));
    }
}

Header parse_header(std::string_view text, const std::string& file) {
    if (!text.starts_with("ply")) throw InputError("{}: is not a PLY file", file);
    Header header;
    for (int line = 1; !text.empty(); ++line) {
        const size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
        std::vector<std::string_view> words;
        for (const auto& word : OIIO::Strutil::splitsv(text.substr(0, end)))
            words.emplace_back(word.data(), word.size());
        text.remove_prefix(end);
        if (line == 1 || words.empty()) continue;
        if (words[0] == "end_header") {
            if (!header.format) throw InputError("{}: the header has no format line", file);
            header.body = text;
            return header;
        }
        parse_declaration(words, fmt::format("{}:{}", file, line), header);
    }
    throw InputError("{}: the header does not end", file);
}

/// Reads the elements that follow the header. A double holds any PLY value exactly.
template <Format format>
class BodyReader {
public:
    BodyReader(std::string_view body, std::string file) : at_(body.begin()), end_(body.end()), file_(std::move(file)) {}

    Mesh read(const std::vector<Element>& elements, std::vector<uint32_t>* triangle_counts) {
        const auto vertices = std::ranges::find(elements, "vertex", &Element::name);
        if (vertices == elements.end()) throw InputError("{}: has no 'vertex' element", file_);
        if (!std::ranges::contains(elements, "face", &Element::name)) {
            throw InputError("{}: has no 'face' element; point clouds and strips cannot be rendered", file_);
        }
        check_length(elements);
        mesh_.positions.resize(vertices->count);
        for (const Element& element : elements) {
            element_ = &element;
            if (&element == &*vertices) {
                read_vertices();
            } else if (element.name == "face") {
                read_faces(triangle_counts);
            } else if (!element.properties.empty()) {
                for (row_ = 0; row_ < element.count; ++row_) {
                    for (const Property& property : element.properties) skip(property);
                }
            }
        }
        return std::move(mesh_);
    }

private:
    [[noreturn]] void fail(std::string_view cause) const {
        throw InputError("{}: {} {}: {}", file_, excerpt(element_->name), row_, cause);
    }

    /// Refuses counts that the file is too short to hold, before anything is allocated for them.
    void check_length(const std::vector<Element>& elements) const {
        double least = 0;
        for (const Element& element : elements) {
            size_t row = 0;
            for (const Property& property : element.properties) {
                row += format == Format::ascii ? 2 : size_of(property.length_type.value_or(property.type));
            }
            least += double(row) * double(element.count);
            const bool is_empty_mesh_part = row == 0 && (element.name == "vertex" || element.name == "face");
            if (least > double(end_ - at_) + 1 || (is_empty_mesh_part && element.count > 0)) {
                throw InputError("{}: is too short for the {} '{}' elements that its header declares", file_,
                                 element.count, excerpt(element.name));
            }
        }
    }

    template <class T>
    T binary() {
        std::array<char, sizeof(T)> bytes;
        if (size_t(end_ - at_) < sizeof(T)) fail("the file ends early");
        std::memcpy(bytes.data(), at_, sizeof(T));
        at_ += sizeof(T);
        if constexpr (format == Format::big_endian) std::ranges::reverse(bytes);
        return std::bit_cast<T>(bytes);
    }

    double text() {
        while (at_ != end_ && (uint8_t(*at_) <= ' ' || *at_ == '+')) ++at_;
        if (at_ == end_) fail("the file ends early");
        double value = 0;
        const auto [after, error] = std::from_chars(at_, end_, value);
        if (error != std::errc() || (after != end_ && uint8_t(*after) > ' ')) {
            const char* word_end = std::find_if(at_, end_, [](char c) { return uint8_t(c) <= ' '; });
            fail(fmt::format("'{}' is not a number", excerpt({at_, word_end})));
        }
        at_ = after;
        return value;
    }

    [[gnu::always_inline]] double number(Type type) {
        if constexpr (format == Format::ascii) return text();
        switch (type) {
            case Type::int8: return binary<int8_t>();
            case Type::uint8: return binary<uint8_t>();
            case Type::int16: return binary<int16_t>();
            case Type::uint16: return binary<uint16_t>();
            case Type::int32: return binary<int32_t>();
            case Type::uint32: return binary<uint32_t>();
            case Type::float32: return binary<float>();
            default: return binary<double>();
        }
    }

    /// A whole number below `bound`.
    [[gnu::always_inline]] uint32_t whole(Type type, size_t bound, std::string_view what) {
        const double value = number(type);
        if (!(value >= 0 && value < double(bound) && value == std::floor(value))) {
            fail(fmt::format("{} {} is out of range", what, value));
        }
        return uint32_t(value);
    }

    uint32_t length(const Property& property) {
        if (!property.length_type) return 1;
        return whole(*property.length_type, std::min(size_t(end_ - at_) + 1, max_mesh_elements), "list length");
    }

    void skip(const Property& property) {
        for (uint32_t left = length(property); left > 0; --left) number(property.type);
    }

    void read_vertices() {
        // Each property goes to one of x y z nx ny nz u v, or to a last slot that is not used.
        static const std::map<std::string_view, int> slot_of = {
            {"x", 0}, {"y", 1}, {"z", 2}, {"nx", 3},        {"ny", 4},        {"nz", 5},        {"u", 6},
            {"v", 7}, {"s", 6}, {"t", 7}, {"texture_u", 6}, {"texture_v", 7}, {"texture_s", 6}, {"texture_t", 7}};
        std::vector<int> slots;
        std::array<bool, 9> given{};
        for (const Property& property : element_->properties) {
            const auto found = slot_of.find(property.name);
            slots.push_back(found == slot_of.end() || property.length_type ? 8 : found->second);
            given[slots.back()] = true;
        }
        if (!given[0] || !given[1] || !given[2]) throw InputError("{}: its vertices lack x, y or z", file_);
        if (given[3] && given[4] && given[5]) mesh_.normals.resize(element_->count);
        if (given[6] && given[7]) mesh_.uvs.resize(element_->count);
        std::array<float, 9> values{};
        for (row_ = 0; row_ < element_->count; ++row_) {
            for (size_t i = 0; i < slots.size(); ++i) {
                const Property& property = element_->properties[i];
                if (property.length_type) {
                    skip(property);
                } else {
                    values[slots[i]] = float(number(property.type));
                }
            }
            mesh_.positions[row_] = {values[0], values[1], values[2]};
            if (!mesh_.normals.empty()) mesh_.normals[row_] = {values[3], values[4], values[5]};
            if (!mesh_.uvs.empty()) mesh_.uvs[row_] = {values[6], values[7]};
        }
    }

    void read_faces(std::vector<uint32_t>* triangle_counts) {
        const auto indices = std::ranges::find_if(element_->properties, [](const Property& property) {
            return property.length_type && (property.name == "vertex_indices" || property.name == "vertex_index");
        });
        if (indices == element_->properties.end()) throw InputError("{}: its faces lack 'vertex_indices'", file_);
        mesh_.triangles.reserve(element_->count);
        std::vector<uint32_t> corners;
        for (row_ = 0; row_ < element_->count; ++row_) {
            for (const Property& property : element_->properties) {
                if (&property != &*indices) {
                    skip(property);
                    continue;
                }
                corners.resize(length(property));
                for (uint32_t& corner : corners) corner = whole(property.type, mesh_.positions.size(), "vertex index");
                add_polygon(mesh_, corners);
                if (triangle_counts != nullptr && corners.size() > 2)
                    triangle_counts->push_back(uint32_t(corners.size() - 2));
            }
        }
        mesh_.triangles.shrink_to_fit();
    }

    const char *at_, *end_;
    std::string file_;
    const Element* element_ = nullptr;
    size_t row_ = 0;
    Mesh mesh_;
};

}  // namespace

Mesh read_ply(const std::filesystem::path& file, std::vector<uint32_t>* triangle_counts) {
    const std::string bytes = read_file(file);
    const Header header = parse_header(without_bom(bytes), file.string());
    const auto read = [&](auto reader) { return reader.read(header.elements, triangle_counts); };
    if (header.format == Format::ascii) return read(BodyReader<Format::ascii>(header.body, file));
    if (header.format == Format::big_endian) return read(BodyReader<Format::big_endian>(header.body, file));
    return read(BodyReader<Format::little_endian>(header.body, file));
}

}  // namespace restir
