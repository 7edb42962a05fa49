#include "core/import/json_reader.h"

#include <OpenImageIO/strutil.h>

#include "core/import/context.h"

namespace restir {
namespace {

/// Builds the document as nlohmann's own parser does, but refuses repeated keys, of which it would keep the last.
class StrictBuilder {
public:
    StrictBuilder(std::string_view text, std::string_view name) : text_(text), name_(name) {}

    Json document;

    bool null() { return add(nullptr); }
    bool boolean(bool value) { return add(value); }
    bool number_integer(int64_t value) { return add(value); }
    bool number_unsigned(uint64_t value) { return add(value); }
    bool number_float(double value, const std::string& /*spelling*/) { return add(value); }
    bool string(std::string& value) { return add(std::move(value)); }
    bool binary(Json::binary_t& value) { return add(std::move(value)); }
    bool start_object(size_t /*size*/) { return open(Json::object()); }
    bool start_array(size_t /*size*/) { return open(Json::array()); }
    bool end_object() { return close(); }
    bool end_array() { return close(); }

    bool key(std::string& key) {
        const auto [member, is_new] = open_.back()->emplace(key, nullptr);
        if (!is_new) throw InputError("{}: the key '{}' is given twice in one object", name_, excerpt(key));
        last_ = &*member;
        return true;
    }

    bool parse_error(size_t position, const std::string& /*token*/, const Json::exception& error) {
        const auto line = 1 + std::ranges::count(text_.substr(0, std::max<size_t>(position, 1) - 1), '\n');
        // The library's message starts with its own error code and position, and may quote raw bytes.
        std::string_view cause = error.what();
        const size_t dash = cause.find(" - ");
        cause.remove_prefix(dash == std::string_view::npos ? cause.find("] ") + 2 : dash + 3);
        throw InputError("{}:{}: invalid JSON: {}", name_, line, excerpt(cause));
    }

private:
    bool add(Json value) {
        if (!open_.empty() && open_.back()->is_array()) last_ = &open_.back()->emplace_back();
        *last_ = std::move(value);
        return true;
    }

    bool open(Json container) {
        if (open_.size() >= max_nesting) throw InputError("{}: nests more than {} levels deep", name_, max_nesting);
        add(std::move(container));
        open_.push_back(last_);
        return true;
    }

    bool close() {
        open_.pop_back();
        return true;
    }

    std::string_view text_, name_;
    std::vector<Json*> open_;
    Json* last_ = &document;
};

}  // namespace

Json parse_json(std::string_view text, std::string_view name) {
    StrictBuilder builder(text, name);
    Json::sax_parse(text, &builder, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
    return std::move(builder.document);
}

Json read_json_file(const std::filesystem::path& file) { return parse_json(read_file(file), file.string()); }

std::string expand_path(std::string_view path, std::string_view place) {
    constexpr std::string_view variable = "${RESTIR_SCENES}";
    if (!path.starts_with(variable)) return std::string(path);
    const char* folder = std::getenv("RESTIR_SCENES");  // NOLINT(concurrency-mt-unsafe): nothing sets it
    if (folder == nullptr || *folder == '\0') {
        throw InputError("{}: set RESTIR_SCENES to the folder of the public scenes, to find '{}'", place,
                         excerpt(path));
    }
    return std::filesystem::absolute(folder).string().append(path.substr(variable.size()));
}

JsonValue::JsonValue(const Json& value, const JsonPlace& place)
    : value_(&value), origin_(std::make_shared<const JsonPlace>(place)), key_(place.key) {}

JsonValue::JsonValue(const Json& value, const JsonValue& parent, std::string key)
    : value_(&value), origin_(parent.origin_), key_(std::move(key)) {}

std::string JsonValue::where() const {
    if (key_.empty()) return origin_->file;
    return origin_->file.empty() ? excerpt(key_) : origin_->file + ": " + excerpt(key_);
}

void JsonValue::fail(std::string_view cause) const { throw InputError("{}: {}", where(), cause); }

void JsonValue::expected(std::string_view what) const {
    const std::string found = value_->is_array()          ? fmt::format("an array of {}", value_->size())
                              : value_->is_object()       ? "an object"
                              : value_->is_string()       ? fmt::format("'{}'", excerpt(text()))
                              : value_->is_number_float() ? fmt::to_string(value_->get<double>())
                                                          : value_->dump();
    fail(fmt::format("expected {}, found {}", what, found));
}

bool JsonValue::boolean() const {
    if (!value_->is_boolean()) expected("true or false");
    return value_->get<bool>();
}

const std::string& JsonValue::text() const {
    if (!value_->is_string()) expected("a string");
    return value_->get_ref<const std::string&>();
}

double JsonValue::number(double low, double high) const {
    if (!value_->is_number()) expected("a number");
    const auto value = value_->get<double>();
    if (value >= low && value <= high) return value;
    if (!(std::abs(value) <= largest)) expected("a finite number that fits a 32-bit float");
    expected(high == largest ? fmt::format("at least {}", low) : fmt::format("a number from {} to {}", low, high));
}

double JsonValue::positive() const {
    const double value = number();
    if (!(value > 0)) expected("a positive number");
    return value;
}

int64_t JsonValue::integer(int64_t low, int64_t high) const {
    // Spreadsheets and scripts write 64 as 64.0.
    const double real = value_->is_number() ? value_->get<double>() : 0.5;
    if (real == std::floor(real) && std::abs(real) < 0x1p63) {
        const auto value = value_->get<int64_t>();
        if (value >= low && value <= high) return value;
    }
    expected(fmt::format("a whole number from {} to {}", low, high));
}

size_t JsonValue::choice(const std::vector<std::string>& names) const {
    const auto found = std::ranges::find(names, text());
    if (found == names.end()) fail(unknown_name("value", text(), names));
    return size_t(found - names.begin());
}

std::filesystem::path JsonValue::path() const { return origin_->folder / expand_path(text(), where()); }

size_t JsonValue::size(std::optional<size_t> count) const {
    if (!value_->is_array() || (count && value_->size() != *count)) {
        expected(count ? fmt::format("an array of {}", *count) : "an array");
    }
    return value_->size();
}

JsonValue JsonValue::operator[](size_t index) const {
    if (index >= size()) expected(fmt::format("an array of at least {}", index + 1));
    return {(*value_)[index], *this, fmt::format("{}[{}]", key_, index)};
}

double JsonValue::number_at(size_t index, double low, double high) const {
    if (index < size() && (*value_)[index].is_number()) {
        const auto value = (*value_)[index].get<double>();
        if (value >= low && value <= high) return value;
    }
    return (*this)[index].number(low, high);
}

std::optional<JsonValue> JsonValue::find(std::string_view key) const {
    if (!value_->is_object()) expected("an object");
    const auto found = value_->find(key);
    if (found == value_->end()) return {};
    return JsonValue(*found, *this, key_.empty() ? std::string(key) : fmt::format("{}.{}", key_, key));
}

JsonValue JsonValue::at(std::string_view key) const {
    if (auto member = find(key)) return std::move(*member);
    for (const std::string& given : keys()) {
        if (OIIO::Strutil::edit_distance(excerpt(given), key) <= key.size() / 3 + 1) {
            fail(fmt::format("'{}' is missing; is '{}' meant to be it?", key, excerpt(given)));
        }
    }
    fail(fmt::format("'{}' is missing", key));
}

std::vector<std::string> JsonValue::keys() const {
    if (!value_->is_object()) expected("an object");
    std::vector<std::string> result;
    for (auto member = value_->begin(); member != value_->end(); ++member) result.push_back(member.key());
    return result;
}

JsonObject::JsonObject(JsonValue object) : object_(std::move(object)) {
    if (!object_.json().is_object()) object_.expected("an object");
}

std::optional<JsonValue> JsonObject::find(std::string_view key) {
    valid_.emplace_back(key);
    return object_.find(key);
}

JsonValue JsonObject::at(std::string_view key) {
    valid_.emplace_back(key);
    return object_.at(key);
}

void JsonObject::finish() const {
    for (const std::string& key : object_.keys()) {
        if (!std::ranges::contains(valid_, key)) object_.fail(unknown_name("key", key, valid_));
    }
}

}  // namespace restir
