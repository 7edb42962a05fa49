// Glints: the images of small lights in curved mirrors and glass, which may cover a hundredth of a pixel.
//
// The ray through the pixel's centre and its differentials predict where each lies. Rays aimed there own that light, by
// that chain, in that part of the pixel, and the pixel's other rays own the rest. A wrong prediction only costs noise.
#pragma once

#include "core/device/fetch.h"
#include "integrators/caustics/chain.h"
#include "integrators/caustics/delta_walk.h"

namespace restir {

/// The parallelogram middle ± first ± second, in pixels from the centre.
struct Glint {
    Vec2 middle, first, second;
    int32_t light;
    ChainCode code;

    RESTIR_HD float area() const { return 4 * fabsf(cross(first, second)); }
    RESTIR_HD Vec2 at(Vec2 u) const { return middle + first * (2 * u.x - 1) + second * (2 * u.y - 1); }
    RESTIR_HD bool holds(Vec2 offset) const {
        return 4 * max(fabsf(cross(offset - middle, first)), fabsf(cross(offset - middle, second))) <= area();
    }

    /// Becomes the part of its bounds that the filter reaches, if that is smaller. Returns whether any is left.
    RESTIR_HD bool clip(Vec2 reach) {
        const Vec2 half{fabsf(first.x) + fabsf(second.x), fabsf(first.y) + fabsf(second.y)};
        const Vec2 low{max(middle.x - half.x, -reach.x), max(middle.y - half.y, -reach.y)};
        const Vec2 size = Vec2{min(middle.x + half.x, reach.x), min(middle.y + half.y, reach.y)} - low;
        if (!(size.x > 0 && size.y > 0 && area() > 0 && is_finite(area() + middle.x + middle.y))) return false;
        if (size.x * size.y < area()) *this = {low + size * 0.5F, {0.5F * size.x, 0}, {0, 0.5F * size.y}, light, code};
        return true;
    }
};

/// Those of one pixel.
struct Glints {
    static constexpr int most = 6;

    Glint items[most];
    int32_t count;
};

/// Follows every branch of a pixel's central ray, depth first.
struct GlintSearchPass {
    static constexpr int deepest = 4;

    /// The differentials are for one pixel.
    struct alignas(16) Beam {
        Segment segment;
        Pencil pencil;
        ChainCode code;
        float share;
    };

    struct State {
        Beam beam;
        uint32_t item;
        int32_t waiting, found;

        RESTIR_HD const Ray& ray() const { return beam.segment.ray; }
    };

    SceneView scene;
    int32_t max_bounces;
    const uint32_t* pixels;
    Glints* glints;
    Beam* branches;  ///< `deepest` + 1 for each item

    RESTIR_HD State begin(uint32_t item) const { return {camera_beam(scene.camera, pixels[item]), item, 0, 0}; }

    template <class Rays>
    RESTIR_HD bool advance(State& state, const Hit& hit, Rays& /*rays*/) const {
        if (state.beam.code.length > 0) add_lights_in(state, hit.point.exists() ? hit.t : far_away);
        if (hit.point.exists() && state.beam.code.length < min(int(deepest), max_bounces)) branch(state, hit);
        if (state.waiting == 0 || state.found == Glints::most) {
            glints[state.item].count = state.found;
            return false;
        }
        state.beam = branches[size_t(state.item) * (deepest + 1) + --state.waiting];
        return true;
    }

private:
    RESTIR_HD void branch(State& state, const Hit& hit) const {
        constexpr float least_share = 0.01F;
        const Vec3 direction = state.ray().direction;
        LobeStorage lobes;
        const Vertex vertex =
            make_vertex(scene, hit.point, surface_at(scene, hit.point), -direction, state.beam.segment.media, lobes);
        for (int transmit = 1; transmit >= 0; --transmit) {
            const DeltaEvent event = delta_event(vertex.bsdf, transmit != 0);
            Beam next = state.beam;
            next.share *= max_component(event.value) * square(event.eta);
            if (!(next.share > least_share)) continue;
            const Vec3 out = next.pencil.deflect(scene, direction, hit, vertex.surface, event.eta, transmit != 0);
            next.code.add(transmit != 0);
            next.segment = vertex.leave(scene, out);
            if (!is_black(out)) branches[size_t(state.item) * (deepest + 1) + state.waiting++] = next;
        }
    }

    RESTIR_HD static Beam camera_beam(const CameraView& camera, uint32_t pixel) {
        const Vec2 center = camera.pixel_center(pixel);
        const Ray ray = camera.ray_through(center, {});
        const Ray right = camera.ray_through(center + Vec2{1, 0}, {});
        const Ray below = camera.ray_through(center + Vec2{0, 1}, {});
        return {{ray, camera.media},
                {{right.origin - ray.origin, below.origin - ray.origin},
                 {right.direction - ray.direction, below.direction - ray.direction}},
                {},
                1};
    }

    /// Goes down the light tree. A beam that is wide enough to hold many lights gives up.
    RESTIR_HD void add_lights_in(State& state, float length_of_beam) const {
        const Beam& beam = state.beam;
        constexpr int room = 24, most_visits = 48;
        constexpr float margin = 1.3F;
        const Ray& ray = beam.segment.ray;
        const Frame axes = frame_around(ray.direction);
        const auto across = [&](Vec3 vector) { return Vec2{dot(vector, axes.x), dot(vector, axes.y)}; };
        const Vec2 reach = scene.camera.filter.radius;
        const Pencil& pencil = beam.pencil;
        const float width = length(across(pencil.origin.u)) * reach.x + length(across(pencil.origin.v)) * reach.y;
        const float spread = length(across(pencil.heading.u)) * reach.x + length(across(pencil.heading.v)) * reach.y;
        uint32_t nodes[room] = {0};
        for (int left = 1, visits = 0; left > 0 && visits < most_visits; ++visits) {
            const LightNode& node = scene.lights.nodes[nodes[--left]];
            const LightNode& whole = fetch(node);
            uint32_t met = 0;
            for (int i = 0; i < LightNode::width; ++i) {
                const Vec3 offset = Vec3{whole.x[i], whole.y[i], whole.z[i]} - ray.origin;
                const float t = dot(offset, ray.direction);
                const float radius = margin * whole.radius[i];
                const float within = radius + width + spread * (t + radius);
                const float aside = square(within) - length_squared(offset - ray.direction * t);
                met |= min(min(whole.flux[i], aside), min(t + radius, length_of_beam + radius - t)) > 0 ? 1U << i : 0;
            }
            for (int i = 0; met != 0; ++i, met >>= 1) {
                if ((met & 1) == 0) continue;
                if ((node.child[i] & LightNode::leaf_bit) == 0) {
                    if (left < room) nodes[left++] = node.child[i];
                    continue;
                }
                const Vec3 offset = Vec3{node.x[i], node.y[i], node.z[i]} - ray.origin;
                const float t = dot(offset, ray.direction);
                const float radius = margin * node.radius[i];
                const Vec2 u = across(pencil.origin.u + pencil.heading.u * t);
                const Vec2 v = across(pencil.origin.v + pencil.heading.v * t);
                const auto in_pixel = [&](Vec2 p) { return Vec2{cross(p, v), cross(u, p)} * (1 / cross(u, v)); };
                Glint glint{in_pixel(across(offset)), in_pixel({radius, 0}), in_pixel({0, radius}),
                            int32_t(node.child[i] & ~LightNode::leaf_bit), beam.code};
                const bool hittable = scene.lights.records[glint.light].type != LightType::point;
                if (hittable && state.found < Glints::most && glint.clip(reach))
                    glints[state.item].items[state.found++] = glint;
            }
        }
    }
};

/// Says which way one of a pixel's rays goes, and which lights are its own to add.
struct GlintRoute {
    const Glints* glints;  ///< null if none were looked for
    const Glint* aim;      ///< null for one of the other rays
    Vec2 offset;
    ChainCode code{};
    bool is_chain = true;  ///< an aimed ray could have come this way

    RESTIR_HD bool plays_roulette() const { return aim == nullptr; }

    RESTIR_HD bool counts(int32_t light) const {
        if (aim != nullptr) return light == aim->light && code == aim->code;
        for (int i = 0; glints != nullptr && is_chain && i < glints->count; ++i) {
            const Glint& glint = glints->items[i];
            if (light == glint.light && code == glint.code && glint.holds(offset)) return false;
        }
        return true;
    }

    RESTIR_HD BsdfSample sample(const Bsdf& bsdf, float u) {
        if (aim != nullptr && code == aim->code) return {};
        const BsdfSample drawn = aim != nullptr ? BsdfSample{} : sample_deltas(bsdf, u);
        if (glints == nullptr) return drawn;
        const bool transmit = aim != nullptr ? aim->code.transmits(code.length) : is_transmitted(bsdf, drawn);
        const DeltaEvent event = delta_event(bsdf, transmit);
        is_chain = is_chain && !is_black(event.value) && code.length < ChainCode::longest;
        if (is_chain) code.add(transmit);
        if (aim == nullptr) return drawn;
        return {delta_direction(bsdf, event, transmit), event.value, 0, event.eta};
    }
};

}  // namespace restir
