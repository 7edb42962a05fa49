#include "core/import/gltf/accessor.h"

#include <cstring>

namespace restir::gltf {
namespace {

/// An accessor with no buffer view is all zeros, so the file's length does not bound it.
constexpr size_t max_implied_rows = 1U << 24;

/// The start of `count` rows in the buffer view that `user` names. A `stride` of 0 is set from the view.
const char* locate(Document& document, const JsonValue& user, size_t count, size_t row_size, size_t& stride) {
    const JsonValue view = document.item("bufferViews", user.at("bufferView"));
    const std::string_view bytes = document.bytes(view);
    if (stride == 0) stride = count_or(view, "byteStride", 0);
    if (stride == 0) stride = row_size;
    if (stride < row_size || stride > 256)
        view.fail(fmt::format("a stride of {} does not suit rows of {} bytes", stride, row_size));
    const size_t offset = count_or(user, "byteOffset", 0);
    if (offset + (count == 0 ? 0 : (count - 1) * stride + row_size) > bytes.size()) {
        user.fail(fmt::format("its {} elements do not fit in a buffer view of {} bytes", count, bytes.size()));
    }
    return bytes.data() + offset;
}

}  // namespace

Accessor::Accessor(Document& document, const JsonValue& index, size_t least, size_t most)
    : description_(document.item("accessors", index)),
      component_(read_component(description_.at("componentType"))),
      count_(size_t(description_.at("count").integer(
          0, description_.find("bufferView") ? max_mesh_elements : max_implied_rows))) {
    static const std::vector<std::string> types = {"SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"};
    const JsonValue type = description_.at("type");
    width_ = type.choice(types) + 1;
    if (width_ < least || width_ > most) type.expected(types[least - 1]);
    if (const auto flag = description_.find("normalized"); flag && flag->boolean() && size_of(component_) < 4) {
        const bool is_signed = component_ == Component::int8 || component_ == Component::int16;
        unit_ = (1 << (8 * size_of(component_) - size_t(is_signed))) - 1;
    }
    static constexpr std::array<char, 16> zeros{};
    rows_ = description_.find("bufferView")
                ? locate(document, description_, count_, width_ * size_of(component_), stride_)
                : zeros.data();
    if (const auto sparse = description_.find("sparse")) read_sparse(document, *sparse);
}

Accessor::Component Accessor::read_component(const JsonValue& value) {
    const int64_t code = value.integer(int(Component::int8), int(Component::float32));
    if (code == int(Component::uint32) - 1) value.fail("signed 32-bit integers are not part of glTF");
    return Component(code);
}

size_t Accessor::size_of(Component component) {
    return component >= Component::uint32 ? 4 : component >= Component::int16 ? 2 : 1;
}

double Accessor::load(Component component, const char* at) {
    const auto as = [at](auto value) {
        std::memcpy(&value, at, sizeof value);
        return double(value);
    };
    switch (component) {
        case Component::int8: return as(int8_t());
        case Component::uint8: return as(uint8_t());
        case Component::int16: return as(int16_t());
        case Component::uint16: return as(uint16_t());
        case Component::uint32: return as(uint32_t());
        default: return as(float());
    }
}

void Accessor::read_sparse(Document& document, const JsonValue& sparse) {
    const auto count = size_t(sparse.at("count").integer(0, int64_t(count_)));
    const JsonValue indices = sparse.at("indices");
    const Component type = read_component(indices.at("componentType"));
    size_t index_size = size_of(type);
    size_t row_size = width_ * size_of(component_);
    const char* positions = locate(document, indices, count, index_size, index_size);
    replacements_ = locate(document, sparse.at("values"), count, row_size, row_size);
    for (size_t i = 0; i < count; ++i) {
        const double position = load(type, positions + i * index_size);
        if (!(position >= (i == 0 ? 0 : replaced_.back() + 1) && position < double(count_))) {
            indices.fail(fmt::format("index {} is out of range or out of order", position));
        }
        replaced_.push_back(uint32_t(position));
    }
}

const char* Accessor::row_bytes(size_t index) const {
    const auto found = std::ranges::lower_bound(replaced_, index);
    if (found == replaced_.end() || *found != index) return rows_ + index * stride_;
    return replacements_ + size_t(found - replaced_.begin()) * width_ * size_of(component_);
}

std::array<float, 4> Accessor::row(size_t index) const {
    std::array<float, 4> result{1, 1, 1, 1};
    const char* bytes = row_bytes(index);
    for (size_t i = 0; i < width_; ++i) {
        const double value = load(component_, bytes + i * size_of(component_));
        result[i] = float(unit_ > 0 ? std::max(value / unit_, -1.0) : value);
    }
    return result;
}

Eigen::Vector4d Accessor::finite_row(size_t index) const {
    Eigen::Vector4d result = Eigen::Vector4f(row(index).data()).cast<double>();
    if (!result.allFinite()) fail(fmt::format("element {} is not finite", index));
    return result;
}

uint32_t Accessor::index(size_t row_index, size_t bound) const {
    const double value = load(component_, row_bytes(row_index));
    if (!(value >= 0 && value < double(bound))) {
        fail(fmt::format("element {} names vertex {}, but there are only {}", row_index, value, bound));
    }
    return uint32_t(value);
}

}  // namespace restir::gltf
