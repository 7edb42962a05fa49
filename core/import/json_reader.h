// Strict reading of JSON that people write. Every error names the file and the key.
#pragma once

#include <limits>
#include <optional>

#include "core/error.h"
#include "core/import/import.h"

namespace restir {

/// Parses JSON that may carry comments and a byte order mark. Syntax errors, repeated keys and very deep nesting are
/// refused with `name` and the line.
Json parse_json(std::string_view text, std::string_view name);
Json read_json_file(const std::filesystem::path& file);

/// Replaces a leading ${RESTIR_SCENES} with that environment variable. `place` heads the error if it is not set.
std::string expand_path(std::string_view path, std::string_view place);

/// A value in a document, and where it stands. The document must outlive it.
class JsonValue {
public:
    JsonValue(const Json& value, const JsonPlace& place);

    const Json& json() const { return *value_; }
    JsonPlace place() const { return {origin_->file, key_, origin_->folder}; }
    /// "file: key".
    std::string where() const;
    [[noreturn]] void fail(std::string_view cause) const;
    /// Fails with "expected <what>, found <this value>".
    [[noreturn]] void expected(std::string_view what) const;

    bool boolean() const;
    const std::string& text() const;
    /// Within the closed range, which by default is that of a float.
    double number(double low = -largest, double high = largest) const;
    double positive() const;
    int64_t integer(int64_t low, int64_t high) const;
    /// The index of this string among `names`.
    size_t choice(const std::vector<std::string>& names) const;
    /// This string as a path: expanded, then relative to the document's folder. The file need not exist.
    std::filesystem::path path() const;

    /// The length of an array. If `count` is given it must be that.
    size_t size(std::optional<size_t> count = {}) const;
    JsonValue operator[](size_t index) const;
    /// An array of exactly N numbers.
    template <int N>
    Eigen::Vector<double, N> numbers(double low = -largest, double high = largest) const {
        size(N);
        Eigen::Vector<double, N> result;
        for (int i = 0; i < N; ++i) result[i] = number_at(i, low, high);
        return result;
    }
    /// As `(*this)[index].number(low, high)`, but fast enough for long arrays.
    double number_at(size_t index, double low = -largest, double high = largest) const;

    /// A member of an object, if it is there.
    std::optional<JsonValue> find(std::string_view key) const;
    /// A member that must be there.
    JsonValue at(std::string_view key) const;
    /// The keys of an object, sorted.
    std::vector<std::string> keys() const;

    static constexpr double largest = std::numeric_limits<float>::max();

private:
    JsonValue(const Json& value, const JsonValue& parent, std::string key);

    const Json* value_;
    std::shared_ptr<const JsonPlace> origin_;
    std::string key_;
};

/// Reads an object whose valid keys are those that its reader asks for. `finish` refuses any other.
class JsonObject {
public:
    explicit JsonObject(JsonValue object);

    const JsonValue& value() const { return object_; }
    std::optional<JsonValue> find(std::string_view key);
    JsonValue at(std::string_view key);
    void finish() const;

private:
    JsonValue object_;
    std::vector<std::string> valid_;
};

}  // namespace restir
