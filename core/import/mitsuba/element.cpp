#include "core/import/mitsuba/element.h"

#include <numbers>

#include "core/import/numbers.h"

namespace restir::mitsuba {
namespace {

/// Defaults that are made of other defaults could otherwise double in length at each step.
constexpr size_t max_substituted_size = 1 << 20;

}  // namespace

Eigen::Matrix3d basis_around(const Vector& z) {
    const Frame frame = frame_around(to_vec3(z));
    return (Eigen::Matrix3d() << to_vector(frame.x), to_vector(frame.y), z).finished();
}

std::string Variables::substitute(std::string_view text, std::string_view place) {
    std::string result;
    for (size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$')) {
        const bool escaped = at > 0 && text[at - 1] == '\\';
        result += text.substr(0, escaped ? at - 1 : at);
        text.remove_prefix(at + 1);
        if (escaped) {
            result += '$';
            continue;
        }
        // Text may follow a name directly, so the longest name that fits is meant.
        const auto word_end = std::ranges::find_if(text, [](uint8_t c) { return std::isalnum(c) == 0 && c != '_'; });
        const std::string word(text.substr(0, std::min<size_t>(word_end - text.begin(), 256)));
        auto found = values.end();
        for (size_t size = word.size(); size > 0 && found == values.end(); --size) {
            found = values.find(word.substr(0, size));
        }
        if (found == values.end()) {
            throw InputError("{}: ${} has no value; give it a <default>, or pass -D {}=VALUE", place, word, word);
        }
        used.insert(found->first);
        result += found->second;
        text.remove_prefix(found->first.size());
        if (result.size() > max_substituted_size) {
            throw InputError("{}: the value grows past the limit of {} characters", place, max_substituted_size);
        }
    }
    return result += text;
}

Source::Source(const std::filesystem::path& file, ImportContext& import_context)
    : path(file), context(import_context), line_starts_{0} {
    const std::string text = read_file(file);
    for (size_t at = 0; at < text.size(); ++at) {
        const bool lone_return = text[at] == '\r' && text[at + 1] != '\n';
        if (text[at] == '\n' || lone_return) line_starts_.push_back(ptrdiff_t(at) + 1);
    }
    const pugi::xml_parse_result result = xml_.load_buffer(text.data(), text.size());
    if (!result) throw InputError("{}: malformed XML: {}", place(result.offset), result.description());
    if (std::string_view(root().name()) != "scene") {
        throw InputError("{}: a Mitsuba file starts with <scene>, not <{}>", place(root().offset_debug()),
                         excerpt(root().name()));
    }
}

std::string Source::place(ptrdiff_t offset) const {
    return fmt::format("{}:{}", path.string(), std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin());
}

Element::Element(pugi::xml_node node, const Source& source, Variables& variables)
    : tag(node.name()), place(source.place(node.offset_debug())), node_(node), source_(source), variables_(variables) {}

std::vector<Element> Element::children() const {
    std::vector<Element> elements;
    for (const pugi::xml_node child : node_.children()) {
        if (child.type() != pugi::node_element) {
            throw InputError("{}: stray text '{}' in <{}>", place, excerpt(child.value()), excerpt(tag));
        }
        elements.emplace_back(child, source_, variables_);
    }
    return elements;
}

std::string Element::text(const char* attribute) const {
    if (!has(attribute)) throw InputError("{}: <{}> needs the attribute '{}'", place, excerpt(tag), attribute);
    return variables_.substitute(node_.attribute(attribute).value(), place);
}

std::vector<double> Element::numbers(const char* attribute) const { return parse_numbers(text(attribute), place); }

double Element::number(const char* attribute) const {
    const std::vector<double> values = parse_numbers(text(attribute), place, " \t\r\n");
    if (values.size() != 1) throw InputError("{}: '{}' must be one number", place, attribute);
    return values.front();
}

Vector Element::triple(const char* attribute) const {
    const std::vector<double> values = numbers(attribute);
    if (values.size() == 1) return Vector::Constant(values[0]);
    if (values.size() == 3) return {values[0], values[1], values[2]};
    throw InputError("{}: '{}' must be one number or three, not {}", place, attribute, values.size());
}

Vector Element::vector(double absent) const {
    if (!has("value")) {
        const auto part = [&](const char* axis) { return has(axis) ? number(axis) : absent; };
        return {part("x"), part("y"), part("z")};
    }
    if (has("x") || has("y") || has("z")) throw InputError("{}: give 'value' or 'x', 'y' and 'z', not both", place);
    return triple("value");
}

void Element::allow(std::initializer_list<std::string_view> attributes) const {
    for (const pugi::xml_attribute attribute : node_.attributes()) {
        const std::string_view name = attribute.name();
        if (!std::ranges::contains(attributes, name)) {
            throw InputError("{}: <{}>: {}", place, tag,
                             unknown_name("attribute", name, {attributes.begin(), attributes.end()}));
        }
        if (node_.attribute(attribute.name()) != attribute) throw InputError("{}: '{}' is given twice", place, name);
    }
}

Transform Element::transform() const {
    Transform product = Transform::Identity();
    for (const Element& child : children()) product = child.step() * product;
    if (!product.matrix().cast<float>().allFinite()) throw InputError("{}: the transform is not finite", place);
    return product;
}

Transform Element::step() const {
    if (tag == "translate" || tag == "scale") {
        allow({"value", "x", "y", "z"});
        return tag == "scale" ? Transform(vector(1).asDiagonal()) : Transform(Eigen::Translation3d(vector(0)));
    }
    if (tag == "rotate") return rotation();
    if (tag == "lookat" || tag == "lookAt") return look_at();
    if (tag == "matrix") return matrix();
    throw InputError("{}: {}", place,
                     unknown_name("transform", tag, {"translate", "scale", "rotate", "lookat", "matrix"}));
}

Transform Element::rotation() const {
    allow({"value", "x", "y", "z", "angle"});
    Vector axis = vector(0);
    if (axis.isZero(0)) throw InputError("{}: <rotate> needs an axis", place);
    if (source_.before_version_2) axis.normalize();
    if (std::abs(axis.norm() - 1) > 1e-3) {
        source_.context.note(place +
                             ": the axis is not of unit length, so the rotation also distorts, as in Mitsuba 3");
    }
    return Transform(Eigen::AngleAxisd(number("angle") * std::numbers::pi / 180, axis));
}

Transform Element::look_at() const {
    allow({"origin", "target", "up"});
    const Vector forward = (triple("target") - triple("origin")).normalized();
    const Vector up = has("up") && !triple("up").isZero(0) ? triple("up") : Vector(basis_around(forward).col(0));
    const Vector left = up.normalized().cross(forward);
    if (!(left.norm() > 1e-9)) throw InputError("{}: 'target' is at 'origin' or straight along 'up' from it", place);
    Transform result = Transform::Identity();
    result.linear() << left.normalized(), forward.cross(left.normalized()), forward;
    result.translation() = triple("origin");
    return result;
}

Transform Element::matrix() const {
    allow({"value"});
    const std::vector<double> values = numbers("value");
    Transform result = Transform::Identity();
    if (values.size() == 9) {
        result.linear() = Eigen::Matrix3d(values.data()).transpose();
        return result;
    }
    if (values.size() != 16) throw InputError("{}: a matrix has 16 numbers or 9, not {}", place, values.size());
    result.matrix() = Eigen::Matrix4d(values.data()).transpose();
    if (!result.matrix().row(3).isApprox(Eigen::RowVector4d(0, 0, 0, 1), 1e-5)) {
        throw InputError("{}: a matrix is written row by row, and its last row must be 0 0 0 1", place);
    }
    result.makeAffine();
    return result;
}

}  // namespace restir::mitsuba
