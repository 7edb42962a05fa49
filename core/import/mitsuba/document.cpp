#include <OpenImageIO/color.h>
#include <OpenImageIO/strutil.h>

#include "core/import/mitsuba/element.h"
#include "core/import/numbers.h"

namespace restir::mitsuba {
namespace {

namespace fs = std::filesystem;

const std::vector<std::string> object_tags = {"bsdf",       "emitter", "film",    "integrator", "medium",
                                              "phase",      "rfilter", "sampler", "sensor",     "shape",
                                              "subsurface", "texture", "volume"};
const std::vector<std::string> value_tags = {"boolean", "integer", "float",     "string",   "point",     "vector",
                                             "rgb",     "srgb",    "blackbody", "spectrum", "transform", "animation"};

/// "intIOR" becomes "int_ior".
std::string snake_case(std::string_view name) {
    std::string result;
    for (size_t i = 0; i < name.size(); ++i) {
        const auto is_upper = [&](size_t at) { return std::isupper(uint8_t(name[at])) != 0; };
        if (i > 0 && is_upper(i) && !is_upper(i - 1)) result += '_';
        result += char(std::tolower(uint8_t(name[i])));
    }
    return result;
}

class Reader {
public:
    Reader(const fs::path& file, ImportContext& context) : context_(context), variables_{context.options.defines} {
        document_.folders = {file.parent_path()};
        Object& scene = document_.objects.emplace_back();
        scene.kind = "scene";
        scene.place = file.string();
        read_source(file, scene, 0);
        resolve_references();
        for (const auto& [name, value] : context.options.defines) {
            if (variables_.used.contains(name)) continue;
            throw InputError("{}: -D: {}", file.string(),
                             unknown_name("variable", name, {variables_.used.begin(), variables_.used.end()}));
        }
    }

    Document take() { return std::move(document_); }

private:
    struct Reference {
        Object* parent;
        size_t property;
        std::string id;
    };

    void read_source(const fs::path& file, Object& parent, int depth) {
        Source source(file, context_);
        const Element root(source.root(), source, variables_);
        const std::string version = root.text("version");
        const std::optional<double> major = to_number(version.substr(0, version.find('.')));
        if (!major || *major > 3) {
            throw InputError("{}: version '{}' is not among 0.5 to 3", root.place, excerpt(version));
        }
        source.before_version_2 = *major < 2;
        open_.push_back(&source);
        read_children(root, parent, depth);
        open_.pop_back();
    }

    void read_children(const Element& element, Object& object, int depth) {
        if (depth > max_nesting) throw InputError("{}: nested deeper than the limit of {}", element.place, max_nesting);
        for (const Element& child : element.children()) {
            if (std::ranges::contains(object_tags, child.tag) || (child.tag == "spectrum" && child.has("type"))) {
                read_object(child, object, depth);
            } else if (std::ranges::contains(value_tags, child.tag)) {
                if (!child.has("name")) throw InputError("{}: <{}> needs a name", child.place, child.tag);
                read_value(child, object.properties.emplace_back(Property{name_of(child), child.place}));
            } else {
                read_directive(child, object, depth);
            }
        }
    }

    std::string name_of(const Element& element) const {
        const std::string name = element.text_if_any("name");
        return open_.back()->before_version_2 ? snake_case(name) : name;
    }

    void read_object(const Element& element, Object& parent, int depth) {
        element.allow({"type", "name", "id"});
        Object& object = document_.objects.emplace_back();
        object.kind = element.tag == "spectrum" ? "texture" : element.tag;
        object.type = element.text("type");
        object.id = element.text_if_any("id");
        object.place = element.place;
        object.before_version_2 = open_.back()->before_version_2;
        object.folder = open_.back()->path.parent_path();
        if (!object.id.empty()) name_object(object.id, &object, element.place);
        parent.properties.push_back({name_of(element), element.place, &object});
        read_children(element, object, depth + 1);
    }

    void read_directive(const Element& element, Object& object, int depth) {
        if (element.tag == "ref") {
            element.allow({"id", "name"});
            references_.push_back({&object, object.properties.size(), element.text("id")});
            object.properties.push_back({name_of(element), element.place});
        } else if (element.tag == "default") {
            element.allow({"name", "value"});
            variables_.values.try_emplace(element.text("name"), element.text("value"));
        } else if (element.tag == "alias") {
            element.allow({"id", "as"});
            name_object(element.text("as"), named(element.text("id"), element.place), element.place);
        } else if (element.tag == "path") {
            element.allow({"value"});
            document_.folders.push_back(open_.back()->path.parent_path() / element.text("value"));
        } else if (element.tag == "include") {
            include(element, object, depth);
        } else {
            std::vector<std::string> valid = {"ref", "default", "alias", "path", "include"};
            valid.insert(valid.end(), object_tags.begin(), object_tags.end());
            valid.insert(valid.end(), value_tags.begin(), value_tags.end());
            throw InputError("{}: {}", element.place, unknown_name("element", element.tag, valid));
        }
    }

    void include(const Element& element, Object& object, int depth) {
        element.allow({"filename"});
        const fs::path file = file_of(element);
        std::error_code ignored;
        if (std::ranges::any_of(open_, [&](const Source* open) { return fs::equivalent(open->path, file, ignored); })) {
            throw InputError("{}: '{}' includes itself", element.place, file.string());
        }
        if (open_.size() > max_include_depth || ++includes_ > max_includes) {
            throw InputError("{}: past the limit of {} includes, {} deep", element.place, max_includes,
                             max_include_depth);
        }
        read_source(file, object, depth + 1);
    }

    fs::path file_of(const Element& element) {
        return document_.find_file(element.text("filename"), open_.back()->path.parent_path(), element.place, context_);
    }

    void read_value(const Element& element, Property& property) {
        const std::string_view tag = element.tag;
        if (tag == "transform") {
            element.allow({"name"});
            property.value = element.transform();
        } else if (tag == "animation") {
            context_.unsupported(element.place, "motion blur (<animation>)", "its first transform");
            const std::vector<Element> keys = element.children();
            property.value = keys.empty() ? Transform::Identity() : keys.front().transform();
        } else if (tag == "point" || tag == "vector") {
            element.allow({"name", "value", "x", "y", "z"});
            property.value = element.vector(0);
        } else if (tag == "spectrum") {
            read_spectrum(element, property);
        } else if (tag == "blackbody") {
            property.value = read_blackbody(element);
        } else if (tag == "rgb" || tag == "srgb") {
            element.allow({"name", "value", "intent"});
            property.value = RgbValue{read_color(element)};
        } else {
            read_scalar(element, property);
        }
    }

    static void read_scalar(const Element& element, Property& property) {
        element.allow({"name", "value"});
        if (element.tag == "string") {
            property.value = element.text("value");
        } else if (element.tag == "boolean") {
            const std::string text = OIIO::Strutil::lower(OIIO::Strutil::strip(element.text("value")));
            if (text != "true" && text != "false") reject_value(property, "true or false");
            property.value = text == "true";
        } else {
            property.value = element.number("value");
        }
    }

    static Rgb read_color(const Element& element) {
        const std::string text = element.text("value");
        Rgb color{};
        if (text.starts_with('#')) {
            uint32_t bits = 0;
            if (text.size() != 7 || std::from_chars(&text[1], &text[7], bits, 16).ptr != &text[7]) {
                throw InputError("{}: '{}' is not a colour like #ff8800", element.place, excerpt(text));
            }
            color = Rgb{float(bits >> 16), float((bits >> 8) & 255), float(bits & 255)} / 255;
        } else {
            color = to_vec3(element.triple("value"));
        }
        if (element.tag == "rgb") return color;
        return {OIIO::sRGB_to_linear(color.x), OIIO::sRGB_to_linear(color.y), OIIO::sRGB_to_linear(color.z)};
    }

    void read_spectrum(const Element& element, Property& property) {
        element.allow({"name", "value", "filename", "intent"});
        if (element.has("filename")) {
            const fs::path file = file_of(element);
            property.value = spectrum_from_text(read_file(file), file.string());
        } else if (const std::string text = element.text("value"); text.contains(':')) {
            property.value = spectrum_from_pairs(parse_numbers(text, element.place, ":, \t\r\n"), element.place);
        } else if (element.numbers("value").size() == 1) {
            property.value = FlatSpectrum{float(element.number("value"))};
        } else {
            property.value = RgbValue{to_vec3(element.triple("value"))};
        }
    }

    static Spectrum read_blackbody(const Element& element) {
        element.allow({"name", "temperature", "scale"});
        const std::vector<double> kelvin = parse_numbers(element.text("temperature"), element.place, " Kk");
        if (kelvin.size() != 1) throw InputError("{}: 'temperature' must be like 5000K", element.place);
        const double scale = element.has("scale") ? element.number("scale") : 1;
        Spectrum spectrum = blackbody(kelvin.front());
        for (SpectrumSample& sample : spectrum) sample.value *= scale;
        return spectrum;
    }

    void name_object(const std::string& id, Object* object, const std::string& place) {
        const auto [entry, is_new] = ids_.try_emplace(id, object);
        if (!is_new) throw InputError("{}: the id '{}' is taken, at {}", place, excerpt(id), entry->second->place);
    }

    Object* named(const std::string& id, const std::string& place) const {
        if (const auto found = ids_.find(id); found != ids_.end()) return found->second;
        std::vector<std::string> valid;
        valid.reserve(ids_.size());
        for (const auto& entry : ids_) valid.push_back(entry.first);
        throw InputError("{}: {}", place, unknown_name("id", id, valid));
    }

    void resolve_references() {
        for (const Reference& reference : references_) {
            Property& property = reference.parent->properties[reference.property];
            property.value = named(reference.id, property.place);
        }
    }

    ImportContext& context_;
    Variables variables_;
    Document document_;
    std::vector<const Source*> open_;  ///< the scene file, then the includes that are being read
    size_t includes_ = 0;
    std::map<std::string, Object*> ids_;
    std::vector<Reference> references_;
};

}  // namespace

fs::path Document::find_file(const std::string& name, const fs::path& own, std::string_view place,
                             ImportContext& context) const {
    std::vector<fs::path> candidates = folders;
    if (own != folders.front()) candidates.push_back(own);
    for (size_t i = 0; i + 1 < candidates.size(); ++i) {
        try {
            return context.find_file(name, candidates[i], place);
        } catch (const InputError&) {
            continue;  // the last folder's error is the one to report
        }
    }
    return context.find_file(name, candidates.back(), place);
}

Document read_document(const fs::path& file, ImportContext& context) { return Reader(file, context).take(); }

}  // namespace restir::mitsuba
