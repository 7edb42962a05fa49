#pragma once

#include "core/import/gltf/document.h"

namespace restir::gltf {

/// Typed rows in a buffer: strided, normalised or sparse. Its bounds are checked when it is made, and it may then be
/// read from any thread.
class Accessor {
public:
    /// A row must have from `least` to `most` components.
    Accessor(Document& document, const JsonValue& index, size_t least, size_t most);

    size_t size() const { return count_; }
    /// Components that the row lacks are 1.
    std::array<float, 4> row(size_t index) const;
    /// As `row`, but refuses numbers that are not finite.
    Eigen::Vector4d finite_row(size_t index) const;
    /// The only component of a row, as an index below `bound`.
    uint32_t index(size_t row_index, size_t bound) const;
    [[noreturn]] void fail(std::string_view cause) const { description_.fail(cause); }

private:
    enum class Component : uint16_t { int8 = 5120, uint8, int16, uint16, uint32 = 5125, float32 };

    static Component read_component(const JsonValue& value);
    static size_t size_of(Component component);
    static double load(Component component, const char* at);
    void read_sparse(Document& document, const JsonValue& sparse);
    const char* row_bytes(size_t index) const;

    JsonValue description_;
    Component component_;
    size_t count_, width_ = 0, stride_ = 0;
    double unit_ = 0;  ///< the stored value of 1, if normalised
    const char* rows_ = nullptr;
    std::vector<uint32_t> replaced_;  ///< rising
    const char* replacements_ = nullptr;
};

}  // namespace restir::gltf
