// Glints: the images of small lights in curved mirrors and glass, which may cover a hundredth of a pixel.
//
// The ray through the pixel's centre and its differentials predict where each lies. Rays aimed there own that light, by
// that chain, in that part of the pixel, and the pixel's other rays own the rest. A wrong prediction only costs noise.
#pragma once

#include "integrators/caustics/chain.h"
#include "integrators/caustics/specular_light.h"

namespace restir {

RESTIR_HD float cross(Vec2 a, Vec2 b) { return a.x * b.y - a.y * b.x; }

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
class Glints {
public:
    static constexpr int most = 6;

    Glint items[most];
    int count = 0;

    template <class Rays>
    RESTIR_HD Glints(const SceneView& scene, uint32_t pixel, int max_bounces, Rays& rays) {
        constexpr int deepest = 4;
        constexpr float least_share = 0.01F;
        Beam waiting[deepest + 1] = {camera_beam(scene.camera, pixel)};
        for (int left = 1; left > 0 && count < most;) {
            const Beam beam = waiting[--left];
            const Ray& ray = beam.segment.ray;
            const Hit hit = rays.closest(scene, ray);
            if (beam.code.length > 0) add_lights_in(scene, beam, hit.point.exists() ? hit.t : far_away);
            if (!hit.point.exists() || beam.code.length >= min(deepest, max_bounces)) continue;
            LobeStorage lobes;
            const Vertex vertex =
                make_vertex(scene, hit.point, surface_at(scene, hit.point), -ray.direction, beam.segment.media, lobes);
            for (int transmit = 1; transmit >= 0; --transmit) {
                const DeltaEvent event = delta_event(vertex.bsdf, transmit != 0);
                Beam next = beam;
                next.share *= max_component(event.value) * square(event.eta);
                if (!(next.share > least_share)) continue;
                const Vec3 out =
                    next.pencil.deflect(scene, ray.direction, hit, vertex.surface, event.eta, transmit != 0);
                next.code.add(transmit != 0);
                next.segment = vertex.leave(scene, out);
                if (!is_black(out)) waiting[left++] = next;
            }
        }
    }

private:
    /// The differentials are for one pixel.
    struct Beam {
        Segment segment;
        Pencil pencil;
        ChainCode code;
        float share;
    };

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
    RESTIR_HD void add_lights_in(const SceneView& scene, const Beam& beam, float length_of_beam) {
        constexpr int room = 24, most_visits = 48;
        constexpr float margin = 1.3F;
        const Ray& ray = beam.segment.ray;
        const Frame axes = frame_around(ray.direction);
        const auto across = [&](Vec3 vector) { return Vec2{dot(vector, axes.x), dot(vector, axes.y)}; };
        const auto size = [](Vec2 vector) { return sqrtf(square(vector.x) + square(vector.y)); };
        const Vec2 reach = scene.camera.filter.radius;
        const Pencil& pencil = beam.pencil;
        const float width = size(across(pencil.origin.u)) * reach.x + size(across(pencil.origin.v)) * reach.y;
        const float spread = size(across(pencil.heading.u)) * reach.x + size(across(pencil.heading.v)) * reach.y;
        uint32_t nodes[room] = {0};
        for (int left = 1, visits = 0; left > 0 && visits < most_visits; ++visits) {
            const LightNode& node = scene.lights.nodes[nodes[--left]];
            for (int i = 0; i < LightNode::width; ++i) {
                const Vec3 offset = Vec3{node.x[i], node.y[i], node.z[i]} - ray.origin;
                const float t = dot(offset, ray.direction);
                const float radius = margin * node.radius[i];
                const float within = radius + width + spread * (t + radius);
                if (!(node.flux[i] > 0 && t > -radius && t - radius < length_of_beam &&
                      length_squared(offset - ray.direction * t) < square(within)))
                    continue;
                if ((node.child[i] & LightNode::leaf_bit) == 0) {
                    if (left < room) nodes[left++] = node.child[i];
                    continue;
                }
                const Vec2 u = across(pencil.origin.u + pencil.heading.u * t);
                const Vec2 v = across(pencil.origin.v + pencil.heading.v * t);
                const auto in_pixel = [&](Vec2 p) { return Vec2{cross(p, v), cross(u, p)} * (1 / cross(u, v)); };
                Glint glint{in_pixel(across(offset)), in_pixel({radius, 0}), in_pixel({0, radius}),
                            int32_t(node.child[i] & ~LightNode::leaf_bit), beam.code};
                const bool hittable = scene.lights.records[glint.light].type != LightType::point;
                if (hittable && count < most && glint.clip(reach)) items[count++] = glint;
            }
        }
    }
};

/// All rays of a pixel that may show glints.
struct GlintPass {
    SceneView scene;
    FrameSeed seed;
    int32_t max_bounces;
    uint32_t glint_rays;  ///< for each, and 4 times as many for one that covers much of its pixel
    SpecularPixel* pixels;
    const uint32_t* glossy;

    template <class Rays>
    RESTIR_HD void operator()(uint32_t item, Rays& rays) const {
        const uint32_t pixel = glossy[item];
        const CameraView& camera = scene.camera;
        const Glints glints(scene, pixel, max_bounces, rays);
        const uint32_t even_rays = pixels[pixel].rays;
        Rgb light{};
        uint32_t traced = 0;
        for (int aimed = -1; aimed < glints.count; ++aimed) {
            const Glint* glint = aimed < 0 ? nullptr : glints.items + aimed;
            const uint32_t count = aimed < 0 ? even_rays : glint_rays * (glint->area() > 0.3F ? 4 : 1);
            for (uint32_t i = 0; i < count; ++i) {
                const SampleKey key = specular_key(seed.key(pixel), count, i);
                const Vec2 u = CameraNumbers(key).filter();
                DeltaWalk path{begin_walk(scene, pixel, key)};
                Route route{glints, glint, camera.filter.offset(u)};
                if (glint != nullptr) {
                    route.offset = glint->at(u);
                    path.walk.segment.ray = camera.ray_through(camera.pixel_center(pixel) + route.offset, {});
                    path.walk.throughput = splat(camera.gain * camera.filter.value(route.offset) * glint->area());
                    if (is_black(path.walk.throughput)) continue;
                }
                Rgb sum{};
                while (path.step(scene, max_bounces, rays.closest(scene, path.ray()), route, sum)) continue;
                light += sum / float(count);
                ++traced;
            }
        }
        pixels[pixel].pilot = light;
        pixels[pixel].rays = traced;
    }

private:
    struct Route {
        const Glints& glints;
        const Glint* aim;  ///< null for one of the other rays
        Vec2 offset;
        ChainCode code{};
        bool is_chain = true;  ///< an aimed ray could have come this way
        bool plays_roulette = aim == nullptr;

        RESTIR_HD bool counts(int32_t light) const {
            if (aim != nullptr) return light == aim->light && code == aim->code;
            for (int i = 0; i < glints.count && is_chain; ++i) {
                const Glint& glint = glints.items[i];
                if (light == glint.light && code == glint.code && glint.holds(offset)) return false;
            }
            return true;
        }

        RESTIR_HD BsdfSample sample(const Bsdf& bsdf, float u) {
            if (aim != nullptr && code == aim->code) return {};
            const BsdfSample drawn = aim != nullptr ? BsdfSample{} : sample_deltas(bsdf, u);
            const bool transmit = aim != nullptr ? aim->code.transmits(code.length) : is_transmitted(bsdf, drawn);
            const DeltaEvent event = delta_event(bsdf, transmit);
            is_chain = is_chain && !is_black(event.value) && code.length < ChainCode::longest;
            if (is_chain) code.add(transmit);
            if (aim == nullptr) return drawn;
            return {delta_direction(bsdf, event, transmit), event.value, 0, event.eta};
        }
    };
};

}  // namespace restir
