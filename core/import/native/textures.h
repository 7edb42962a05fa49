#pragma once

#include "core/import/context.h"
#include "core/import/json_reader.h"

namespace restir::native {

/// Definitions that name one another in any order. Cycles and endless chains are refused.
class Definitions {
public:
    Definitions(std::optional<JsonValue> table, std::string kind) : table_(std::move(table)), kind_(std::move(kind)) {}

    std::vector<std::string> names() const { return table_ ? table_->keys() : std::vector<std::string>(); }

    /// Returns `read()`, one level deeper. Every definition, named or written in place, is read through this.
    template <class Read>
    auto nested(const JsonValue& value, Read read) {
        if (++depth_ > max_nesting) value.fail(fmt::format("{}s nest more than {} deep", kind_, max_nesting));
        auto result = read();
        --depth_;
        return result;
    }

    /// Calls `read` on the definition of `name`. `user` is where it was named.
    template <class Read>
    auto resolve(const std::string& name, const JsonValue& user, Read read) {
        const auto definition = table_ ? table_->find(name) : std::nullopt;
        if (!definition) user.fail(unknown_name(kind_, name, names()));
        if (!open_.insert(name).second) user.fail(fmt::format("{} '{}' refers to itself", kind_, excerpt(name)));

        auto result = nested(user, [&] { return read(*definition); });
        open_.erase(name);
        return result;
    }

private:
    std::optional<JsonValue> table_;
    std::string kind_;
    std::set<std::string> open_;
    int depth_ = 0;
};

/// What a texture is used for. It decides the defaults of an image's encoding and channel.
enum class Use : uint8_t { color, scalar, opacity, normal };

class TextureReader {
public:
    TextureReader(ImportContext& context, const JsonValue& root, std::optional<JsonValue> table)
        : context_(context), root_(root), definitions_(std::move(table), "texture") {}

    /// A constant of at most `high`, the name of a texture, or a texture.
    Param read(const JsonValue& value, Use use, double high = JsonValue::largest);
    /// Checks the textures that nothing uses, reads the images, and settles the defaults that depend on them.
    void finish();

private:
    Param named(const std::string& name, const JsonValue& user, Use use);
    Param read_texture(const JsonValue& value, Use use);
    void read_image(JsonObject& object, Use use, Texture& texture);

    ImportContext& context_;
    JsonValue root_;
    Definitions definitions_;
    std::map<std::string, std::map<Use, Param>> known_;
    std::vector<size_t> linear_if_float_, alpha_if_present_;
};

/// Finds the file that a string names.
std::filesystem::path find_file(ImportContext& context, const JsonValue& name);

}  // namespace restir::native
