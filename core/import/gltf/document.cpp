#include "core/import/gltf/document.h"

#include <charconv>
#include <cstring>

namespace restir::gltf {
namespace {

bool is_data(const JsonValue& uri) { return uri.text().starts_with("data:"); }

std::string decode_data(const JsonValue& uri) {
    static constexpr auto values = [] {
        constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
        std::array<uint8_t, 256> table{};
        table.fill(UINT8_MAX);
        for (size_t i = 0; i < digits.size(); ++i) table[uint8_t(digits[i])] = uint8_t(i);
        return table;
    }();
    constexpr std::string_view mark = ";base64,";
    const std::string_view text = uri.text();
    const size_t start = text.find(mark);
    if (start == std::string_view::npos) uri.fail("a data URI must be in base64");
    std::string bytes;
    bytes.reserve(text.size() / 4 * 3);
    uint32_t bits = 0;
    int held = 0;
    for (const char digit : text.substr(start + mark.size())) {
        if (digit == '=' || digit == '\n' || digit == '\r') continue;
        if (values[uint8_t(digit)] == UINT8_MAX) uri.fail("the data is not valid base64");
        bits = bits << 6 | values[uint8_t(digit)];
        held += 6;
        if (held >= 8) bytes += char(bits >> (held -= 8));
    }
    return bytes;
}

std::string decode_percents(std::string_view uri) {
    std::string path;
    for (size_t i = 0; i < uri.size(); ++i) {
        const std::string_view digits = uri.substr(i + 1, 2);
        uint8_t byte = 0;
        const bool escaped =
            uri[i] == '%' && std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() == 2;
        path += escaped ? char(byte) : uri[i];
        if (escaped) i += 2;
    }
    return path;
}

uint32_t word_at(std::string_view bytes, size_t offset) {
    uint32_t word = 0;
    std::memcpy(&word, bytes.data() + offset, sizeof word);
    return word;
}

}  // namespace

Document::Document(const std::filesystem::path& file, ImportContext& import_context)
    : context(import_context), place_{file.string(), {}, file.parent_path()}, file_bytes_(read_file(file)) {
    std::string_view text = file_bytes_;
    if (text.starts_with("glTF")) {
        constexpr size_t header = 12;
        constexpr size_t chunk_header = 8;
        if (text.size() < header || word_at(text, 8) > text.size() || word_at(text, 8) < header) {
            throw InputError("{}: is not as long as its header says", place_.file);
        }
        if (word_at(text, 4) != 2)
            throw InputError("{}: is glTF {}, but only version 2 is read", place_.file, word_at(text, 4));
        std::string_view rest = text.substr(header, word_at(text, 8) - header);
        text = {};
        while (rest.size() >= chunk_header) {
            const std::string_view chunk = rest.substr(chunk_header, word_at(rest, 0));
            if (chunk.size() < word_at(rest, 0))
                throw InputError("{}: a chunk runs past the end of the file", place_.file);
            if (rest.substr(4, 4) == "JSON" && text.empty()) text = chunk;
            if (rest.substr(4, 3) == "BIN" && !binary_chunk_) binary_chunk_ = chunk;
            rest.remove_prefix(chunk_header + chunk.size());
        }
    }
    json_ = parse_json(text, place_.file);
    const JsonValue version = root().at("asset").at("version");
    if (!version.text().starts_with("2.")) version.expected("glTF 2.x");
}

JsonValue Document::element(const std::optional<JsonValue>& array, const JsonValue& index) {
    if (!array || array->size() == 0) index.fail("refers to a list that the file does not have");
    return (*array)[size_t(index.integer(0, int64_t(array->size()) - 1))];
}

std::filesystem::path Document::find_file(const JsonValue& uri) {
    return context.find_file(decode_percents(uri.text()), place_.folder, uri.where());
}

std::string_view Document::buffer(const JsonValue& index) {
    const JsonValue description = item("buffers", index);
    const auto uri = description.find("uri");
    if (!uri) {
        if (!binary_chunk_) description.fail("has no 'uri', and the file has no binary chunk");
        return *binary_chunk_;
    }
    const auto [entry, is_new] = buffers_.try_emplace(index.json().get<size_t>());
    if (is_new) entry->second = is_data(*uri) ? decode_data(*uri) : read_file(find_file(*uri));
    return entry->second;
}

std::string_view Document::bytes(const JsonValue& view) {
    const std::string_view whole = buffer(view.at("buffer"));
    const size_t offset = count_or(view, "byteOffset", 0);
    const auto length = size_t(view.at("byteLength").integer(0, max_file_bytes));
    if (offset + length > whole.size()) {
        view.fail(fmt::format("ends at byte {}, but its buffer has only {}", offset + length, whole.size()));
    }
    return whole.substr(offset, length);
}

int32_t Document::image(const JsonValue& index) {
    const JsonValue description = item("images", index);
    const auto uri = description.find("uri");
    if (uri && !is_data(*uri)) return context.add_image(find_file(*uri));
    // The decoder takes its hint from the name's extension.
    const auto mime = description.find("mimeType");
    const std::string_view type = uri    ? std::string_view(uri->text()).substr(0, 20)
                                  : mime ? std::string_view(mime->text())
                                         : "";
    const char* suffix = type.contains("jpeg") ? "jpg" : type.contains("webp") ? "webp" : "png";
    const std::string name = fmt::format("{}.{}", description.where(), suffix);
    if (uri) return context.add_image(name, [name, data = *uri] { return decode_bitmap(decode_data(data), name); });
    const JsonValue view = item("bufferViews", description.at("bufferView"));
    return context.add_image(view.where(), [name, data = bytes(view)] { return decode_bitmap(data, name); });
}

std::optional<JsonValue> extension(const JsonValue& object, std::string_view name) {
    const auto all = object.find("extensions");
    return all ? all->find(name) : std::nullopt;
}

double number_or(const JsonValue& object, std::string_view key, double fallback, double low, double high) {
    const auto value = object.find(key);
    return value ? value->number(low, high) : fallback;
}

size_t count_or(const JsonValue& object, std::string_view key, size_t fallback) {
    const auto value = object.find(key);
    return value ? size_t(value->integer(0, max_file_bytes)) : fallback;
}

std::string name_of(const JsonValue& object) {
    const auto name = object.find("name");
    return name ? name->text() : std::string();
}

std::vector<JsonValue> elements(const JsonValue& object, std::string_view key) {
    std::vector<JsonValue> result;
    const auto array = object.find(key);
    for (size_t i = 0; array && i < array->size(); ++i) result.push_back((*array)[i]);
    return result;
}

}  // namespace restir::gltf
