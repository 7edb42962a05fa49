#pragma once

#include "core/import/context.h"
#include "core/import/json_reader.h"

namespace restir::gltf {

/// A .gltf or .glb file: its JSON, and the bytes that it refers to.
class Document {
public:
    Document(const std::filesystem::path& file, ImportContext& import_context);

    ImportContext& context;

    JsonValue root() const { return {json_, place_}; }
    /// The element that `index` names in one of the root's arrays.
    JsonValue item(std::string_view array, const JsonValue& index) const { return element(root().find(array), index); }
    static JsonValue element(const std::optional<JsonValue>& array, const JsonValue& index);

    /// The bytes of a buffer view. They live as long as the document.
    std::string_view bytes(const JsonValue& view);
    /// Queues an image for decoding, once, and returns its index in the scene.
    int32_t image(const JsonValue& index);

private:
    std::string_view buffer(const JsonValue& index);
    std::filesystem::path find_file(const JsonValue& uri);

    JsonPlace place_;
    std::string file_bytes_;
    std::optional<std::string_view> binary_chunk_;
    Json json_;
    std::map<size_t, std::string> buffers_;
};

/// A member of `object`'s `extensions`.
std::optional<JsonValue> extension(const JsonValue& object, std::string_view name);
/// A member that may be left out.
double number_or(const JsonValue& object, std::string_view key, double fallback, double low = -JsonValue::largest,
                 double high = JsonValue::largest);
size_t count_or(const JsonValue& object, std::string_view key, size_t fallback);
std::string name_of(const JsonValue& object);
/// The elements of an array that may be left out.
std::vector<JsonValue> elements(const JsonValue& object, std::string_view key);

}  // namespace restir::gltf
