// Texture lookups. They ignore ray footprints, so a value depends on the surface point alone.
#pragma once

#include "core/scene/kinds.h"
#include "core/shading/material.h"

namespace restir {

/// What a texture may depend on.
struct TexturePoint {
    Vec2 uv{}, second_uv{};
    Vec4 color{{1, 1, 1}, 1};
};

struct TextureView {
    Texture texture;
    const void* texels;
    const float* decoded_bytes;  ///< the linear value of each 8-bit code
    int32_t width, height, channels;
    TexelType texel_type;
    uint32_t first_step, step_count;  ///< its postfix program, if it has operands
};

/// One step of a postfix program. It pushes, or replaces the operands on the stack by, `factor` times `texture`'s
/// value.
struct TextureStep {
    Rgb factor;
    int32_t texture;
};

constexpr int texture_stack_size = 12;

RESTIR_HD int operand_count(TextureType type) {
    return type == TextureType::mix ? 3 : type == TextureType::product || type == TextureType::checkerboard ? 2 : 0;
}

RESTIR_HD float decode(const Texture& texture, float stored) {
    if (texture.encoding == Encoding::linear) return stored;
    if (texture.encoding == Encoding::gamma) return powf(max(stored, 0.0F), texture.gamma);
    return stored <= 0.04045F ? stored / 12.92F : powf((stored + 0.055F) / 1.055F, 2.4F);
}

/// The texel that index `i` stands for, or −1 for black.
RESTIR_HD int wrapped(int i, int size, Wrap wrap) {
    if (uint32_t(i) < uint32_t(size)) return i;
    if (wrap == Wrap::black) return -1;
    if (wrap == Wrap::clamp) return clamp(i, 0, size - 1);
    const int period = wrap == Wrap::mirror ? 2 * size : size;
    const int within = i % period + (i % period < 0 ? period : 0);
    return within < size ? within : period - 1 - within;
}

RESTIR_HD float stored_value(const TextureView& view, size_t index) {
    if (view.texel_type == TexelType::float32) return static_cast<const float*>(view.texels)[index];
    if (view.texel_type == TexelType::uint16) return float(static_cast<const uint16_t*>(view.texels)[index]) / 65535;
    return float(static_cast<const uint8_t*>(view.texels)[index]) / 255;
}

/// Alpha, and encoded colours of more than 8 bits.
RESTIR_HD_CALL Rgb uncommon_texel(const TextureView& view, size_t first, int stride) {
    if (view.texture.channel == Channel::alpha) {
        return splat(view.channels % 2 == 0 ? stored_value(view, first + view.channels - 1) : 1);
    }
    const auto channel = [&](int i) { return decode(view.texture, stored_value(view, first + size_t(i * stride))); };
    return {channel(0), channel(1), channel(2)};
}

RESTIR_HD Rgb texel(const TextureView& view, int x, int y) {
    if ((x | y) < 0) return {};
    const size_t first = (size_t(y) * size_t(view.width) + size_t(x)) * size_t(view.channels);
    const int stride = view.channels > 2 ? 1 : 0;
    const bool is_color = view.texture.channel != Channel::alpha;
    if (view.texel_type == TexelType::float32 && view.texture.encoding == Encoding::linear && is_color) {
        const float* values = static_cast<const float*>(view.texels) + first;
        return {values[0], values[stride], values[stride + stride]};
    }
    if (view.texel_type != TexelType::uint8 || !is_color) return uncommon_texel(view, first, stride);
    const uint8_t* codes = static_cast<const uint8_t*>(view.texels) + first;
    return {view.decoded_bytes[codes[0]], view.decoded_bytes[codes[stride]],
            view.decoded_bytes[codes[stride + stride]]};
}

RESTIR_HD Rgb select_channel(Channel channel, Rgb color) {
    switch (channel) {
        case Channel::red: return splat(color.x);
        case Channel::green: return splat(color.y);
        case Channel::blue: return splat(color.z);
        case Channel::mean: return splat(mean(color));
        case Channel::luminance: return splat(luminance(color));
        default: return color;
    }
}

RESTIR_HD_CALL Rgb sample_image(const TextureView& view, Vec2 uv) {
    const Texture& texture = view.texture;
    const Vec2 st = texture.map(uv);
    const float center = texture.nearest ? 0.0F : 0.5F;
    const float x = clamp(st.x * float(view.width) - center, -1e9F, 1e9F);
    const float y = clamp(st.y * float(view.height) - center, -1e9F, 1e9F);
    const float left = floorf(x);
    const float top = floorf(y);
    const int x0 = wrapped(int(left), view.width, texture.wrap_s);
    const int y0 = wrapped(int(top), view.height, texture.wrap_t);
    Rgb color = texel(view, x0, y0);
    if (!texture.nearest) {
        const int x1 = wrapped(int(left) + 1, view.width, texture.wrap_s);
        const int y1 = wrapped(int(top) + 1, view.height, texture.wrap_t);
        color = mix(mix(color, texel(view, x1, y0), x - left), mix(texel(view, x0, y1), texel(view, x1, y1), x - left),
                    y - top);
    }
    return select_channel(texture.channel, color);
}

struct TextureSet {
    const TextureView* textures;
    const TextureStep* steps;

    /// Whether `texture` reads nothing but the first UV set.
    RESTIR_HD bool is_plain(int32_t texture) const {
        return textures[texture].texture.type == TextureType::image && textures[texture].texture.uv_set == 0;
    }

    RESTIR_HD Rgb evaluate(int32_t id, const TexturePoint& at) const {
        Rgb stack[texture_stack_size];
        int size = 0;
        for (uint32_t i = 0; i < textures[id].step_count; ++i) {
            const TextureStep step = steps[textures[id].first_step + i];
            Rgb value = splat(1);
            if (step.texture != none) {
                const TextureView& view = textures[step.texture];
                size -= operand_count(view.texture.type);
                value = apply(view, at, stack + size);
            }
            stack[size++] = value * step.factor;
        }
        return stack[0];
    }

private:
    RESTIR_HD static Rgb apply(const TextureView& view, const TexturePoint& at, const Rgb* operands) {
        const Texture& texture = view.texture;
        const Vec2 uv = texture.uv_set == 0 ? at.uv : at.second_uv;
        switch (texture.type) {
            case TextureType::image: return sample_image(view, uv);
            case TextureType::vertex_color:
                return texture.channel == Channel::alpha ? splat(at.color.w)
                                                         : select_channel(texture.channel, at.color.xyz);
            case TextureType::product: return operands[0] * operands[1];
            case TextureType::mix: return operands[0] + (operands[1] - operands[0]) * operands[2];
            default: {
                const Vec2 st = texture.map(uv);
                const float half_sum = 0.5F * (floorf(st.x) + floorf(st.y));
                return operands[half_sum == floorf(half_sum) ? 0 : 1];
            }
        }
    }
};

}  // namespace restir
