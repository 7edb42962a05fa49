// Caustics on primary hits, traced from the lights.
//
// A photon is aimed at a caster, follows delta lobes, and is joined to the camera wherever it can scatter. It shares
// each path with the BSDF ray that could have found it, by the balance heuristic on their densities of étendue, in
// which the chain's Jacobian cancels. Shading normals and open media can make a chain differ by the direction in which
// it is walked, so both sides walk it both ways, and a path that differs stays with the BSDF ray.
#pragma once

#include "integrators/caustics/handover.h"

namespace restir {

/// An instance with delta lobes, by a sphere about it. Light that misses the sphere is left to BSDF rays.
struct Caster {
    Vec3 center;
    float radius;
    int32_t instance;
    float share;  ///< roughly, of the light that those lobes pass on
};

/// Photons pass through a cap of a sphere about the light's centre, which covers a caster.
struct PhotonWindow {
    Vec3 center, axis;
    float distance;
    float height;  ///< 1 − cos of the half-angle

    RESTIR_HD PhotonWindow(Vec3 light, const Caster& caster) : center(light) {
        const float apart = length(caster.center - light);
        axis = normalize_or(caster.center - light, {0, 0, 1});
        distance = max(apart, caster.radius);
        height = apart > caster.radius ? cap_height(square(caster.radius / apart)) : 2;
    }
};

/// How photons leave the lights.
struct PhotonSource {
    const Caster* casters;
    int32_t count;
    float photons;  ///< for each camera path of one pixel

    /// A light point, and where its photon leaves the window. It has no light if there is none.
    RESTIR_HD LightPoint sample(const SceneView& scene, const LightNumbers& numbers, Vec3& through,
                                int32_t& instance) const {
        const int32_t light = choose_finite_light(scene.lights, LightSampler::power, {}, numbers.light_choice()).light;
        if (light == none || scene.lights.records[light].type == LightType::point) return {};
        const Vec3 center = center_of(scene.lights.records[light]);
        float rest = numbers.third(0) * total_weight(center);
        int index = 0;
        while (index + 1 < count && (rest -= weight(center, casters[index])) >= 0) ++index;
        const PhotonWindow window(center, casters[index]);
        const Vec3 outward = frame_around(window.axis).to_world(sample_cap(numbers.pair(1), window.height));
        through = center + outward * window.distance;
        instance = casters[index].instance;
        const LightPoint point = sample_light_point(scene, light, {through}, numbers.pair(0));
        return dot(through - ChainGoal::at(scene, point).place, outward) > 0 ? point : LightPoint{};
    }

    /// Of one photon, per unit of étendue, along a ray from this light point that first meets this instance.
    RESTIR_HD_CALL float density(const SceneView& scene, LightPoint point, const Ray& ray, int32_t instance) const {
        int index = 0;
        while (index < count && casters[index].instance != instance) ++index;
        if (index == count) return 0;
        const Vec3 center = center_of(scene.lights.records[point.light]);
        const PhotonWindow window(center, casters[index]);
        const float along = dot(center - ray.origin, ray.direction);
        const Vec3 nearest = ray.origin + ray.direction * along - center;
        const float beyond = safe_sqrt(square(window.distance) - length_squared(nearest));
        const Vec3 outward = (nearest + ray.direction * beyond) / window.distance;
        if (!(beyond > 0 && along + beyond > 0 && length_squared(outward - window.axis) <= 2.0001F * window.height))
            return 0;
        const float chance = finite_light_probability(scene.lights, LightSampler::power, {}, point.light) *
                             weight(center, casters[index]) / total_weight(center);
        const float shown_area = 2 * pi * window.height * window.distance * beyond;
        return chance * connect(scene, point, {center + outward * window.distance}).solid_angle_pdf / shown_area;
    }

private:
    RESTIR_HD static Vec3 center_of(const LightRecord& light) {
        return light.type == LightType::triangle ? light.position + (light.first + light.second) / 3 : light.position;
    }

    RESTIR_HD static float weight(Vec3 light, const Caster& caster) {
        return caster.share * min(square(caster.radius) / (length_squared(caster.center - light) + 1e-30F), 4.0F);
    }

    RESTIR_HD float total_weight(Vec3 light) const {
        float total = 0;
        for (int i = 0; i < count; ++i) total += weight(light, casters[i]);
        return total;
    }
};

/// A photon on its way along a chain.
struct Photon {
    Segment segment;
    ChainCode code;
    float widening = 1;  ///< of its étendue

    RESTIR_HD static Photon leaving(const LightConnection& light) {
        return {{{light.end, 0, -light.direction, far_away}}};
    }

    RESTIR_HD void deflect(const SceneView& scene, const Vertex& vertex, const DeltaEvent& event, bool transmit) {
        const Vec3 out = delta_direction(vertex.bsdf, event, transmit);
        const auto slant = [&](Vec3 direction) {
            return fabsf(dot(direction, vertex.surface.normal) / dot(direction, vertex.bsdf.frame.z));
        };
        widening *= slant(out) / (slant(segment.ray.direction) * square(event.eta));
        code.add(transmit);
        segment = vertex.leave(scene, out);
    }
};

/// The pixels that a unit of étendue covers, as it arrives at a primary hit from `direction`, per unit of solid angle.
RESTIR_HD float pixels_per_etendue(const CameraView& camera, const Vertex& vertex, Vec3 direction) {
    const Vec3 toward_viewer = vertex.bsdf.frame.to_world(vertex.bsdf.wo);
    const Surface& surface = vertex.surface;
    return fabsf(dot(toward_viewer, surface.normal) / dot(direction, surface.normal)) /
           camera.pixel_area(surface.position, toward_viewer);
}

/// The share of a caustic path that stays with the BSDF ray that found it.
template <class Rays>
RESTIR_HD_CALL float share_beside_photons(const SceneView& scene, const PhotonSource& source, const Vertex& receiver,
                                          const Shot& path, ChainCode code, LightPoint point, Rays& rays) {
    if (!path.exists) return 1;
    const LightConnection light = connect(scene, point, {path.last.ray.origin});
    if (is_black(light.radiance)) return 1;
    Photon photon = Photon::leaving(light);
    float density = 0;
    for (int i = 0;; ++i) {
        const Ray ray = photon.segment.ray;
        const Hit hit = rays.closest_apart(scene, ray, all_surfaces);
        if (i == 0 && hit.point.exists()) density = source.density(scene, point, ray, hit.point.instance);
        if (!hit.point.exists() || !(density > 0)) return 1;
        LobeStorage lobes;
        const Vertex vertex =
            make_vertex(scene, hit.point, surface_at(scene, hit.point), -ray.direction, photon.segment.media, lobes);
        if (i == code.length) {
            const bool returns = hit.point.instance == receiver.point.instance && vertex.bsdf.has_smooth_part &&
                                 length_squared(ray.direction + path.direction) < square(0.04F);
            const float own = receiver.bsdf.evaluate(path.direction).solid_angle_pdf *
                              pixels_per_etendue(scene.camera, receiver, path.direction);
            return returns ? 1 / (1 + source.photons * density / own) : 1;
        }
        const bool transmit = code.reversed().transmits(i);
        const DeltaEvent event = delta_event(vertex.bsdf, transmit);
        if (is_black(event.value) || !may_be_in_chain(scene, hit.point, vertex.media)) return 1;
        photon.deflect(scene, vertex, event, transmit);
    }
}

/// Light that any thread may add to any pixel. It is fixed-point, so the order changes no bit.
struct Splats {
    static constexpr float unit = 0x1p-26F, largest = 0x1p34F;

    uint64_t* sums;
    uint64_t* non_finite;

    /// `u` rounds it, up or down.
    RESTIR_HD void add(const CameraView& camera, Vec2 raster, Rgb value, float u) const {
        const Vec2 reach = camera.filter.radius;
        const int right = min(int(raster.x + reach.x), camera.width - 1);
        const int bottom = min(int(raster.y + reach.y), camera.height - 1);
        for (int y = max(int(raster.y - reach.y), 0); y <= bottom; ++y) {
            for (int x = max(int(raster.x - reach.x), 0); x <= right; ++x) {
                const Rgb part = value * camera.filter.value(raster - Vec2{float(x) + 0.5F, float(y) + 0.5F});
                if (!is_finite(part) || max_component(abs(part)) > largest) {
                    atomic_add(non_finite, 1);
                } else if (!is_black(part)) {
                    for (int c = 0; c < 3; ++c)
                        atomic_add(sums + (size_t(y) * camera.width + x) * 3 + c, int64_t(floorf(part[c] / unit + u)));
                }
            }
        }
    }
};

/// A photon, and the light that it came from.
struct EmittedPhoton : Photon {
    LightPoint point;
    Rgb radiance{};  ///< over the probability of the photon's choices
    float density = 0;
};

/// A photon where it can scatter.
struct Landing {
    EmittedPhoton photon;
    uint32_t index;
    int32_t instance;
    Vec3 place;
};

RESTIR_HD SampleKey photon_key(FrameSeed seed, uint32_t index) {
    return {hash(hash(seed.low, seed.number), seed.high ^ 0xd000U), index};
}

struct PhotonPass {
    SceneView scene;
    FrameSeed seed;
    int32_t longest;  ///< chain
    PhotonSource source;
    uint32_t first;  ///< of these photons, among the frame's
    Queue<Landing> landings;

    struct State : EmittedPhoton {
        uint32_t index;
        int32_t caster;  ///< `none` if no photon left the light

        RESTIR_HD const Ray& ray() const { return segment.ray; }
    };

    RESTIR_HD State begin(uint32_t item) const {
        Vec3 through{};
        int32_t caster = none;
        const LightPoint point = source.sample(scene, LightNumbers(photon_key(seed, first + item), 0), through, caster);
        const LightConnection light = point.exists() ? connect(scene, point, {through}) : LightConnection{};
        if (is_black(light.radiance)) return {{{{{{}, 0, {0, 0, 1}, -1}}}}, first + item, none};
        return {{Photon::leaving(light), point, light.radiance}, first + item, caster};
    }

    template <class Rays>
    RESTIR_HD bool advance(State& photon, const Hit& hit, Rays& /*rays*/) const {
        if (!hit.point.exists()) return false;
        const Ray ray = photon.ray();
        const int length = photon.code.length;
        if (length == 0) {
            if (hit.point.instance != photon.caster) return false;
            photon.density = source.density(scene, photon.point, ray, photon.caster);
            if (!(photon.density > 0)) return false;
        }
        LobeStorage lobes;
        const Vertex vertex =
            make_vertex(scene, hit.point, surface_at(scene, hit.point), -ray.direction, photon.segment.media, lobes);
        if (length > 0 && vertex.bsdf.has_smooth_part)
            landings.add({photon, photon.index, hit.point.instance, vertex.surface.position});
        return length < longest && may_be_in_chain(scene, hit.point, vertex.media) &&
               go_on(vertex, RandomStream(photon_key(seed, photon.index), 0xd001U + length).next(), photon);
    }

private:
    /// Reflections get more than their share. A coat's is always followed as a photon's first event.
    RESTIR_HD bool go_on(const Vertex& vertex, float u, EmittedPhoton& photon) const {
        const DeltaEvent back = delta_event(vertex.bsdf, false);
        const DeltaEvent through = delta_event(vertex.bsdf, true);
        const float least = is_black(through.value) && photon.code.length == 0 ? 1 : 0.15F;
        const float reflects = is_black(back.value) ? 0 : max(back.probability, least);
        const bool transmit = u >= reflects;
        if (transmit && is_black(through.value)) return false;
        photon.radiance *= 1 / (transmit ? 1 - reflects : reflects);
        photon.deflect(scene, vertex, transmit ? through : back, transmit);
        return true;
    }
};

/// Joins photons to the camera. It traces the camera's own ray to the place, and so sees just what a path from the
/// camera would.
struct LandingPass {
    SceneView scene;
    FrameSeed seed;
    PhotonSource source;
    uint32_t count;  ///< photons in this frame
    const Landing* landings;
    Splats splats;

    template <class Rays>
    RESTIR_HD void operator()(uint32_t item, Rays& rays) const {
        const auto& [photon, index, instance, place] = landings[item];
        RandomStream random(photon_key(seed, index), 0xd100U + photon.code.length);
        const CameraView& camera = scene.camera;
        const Vec2 lens = sample_disk(random.pair()).point();
        const Projection image = camera.project(place, lens);
        const Vec2 reach = camera.filter.radius;
        if (!(image.depth > 0 && image.raster.x > -reach.x && image.raster.x < float(camera.width) + reach.x &&
              image.raster.y > -reach.y && image.raster.y < float(camera.height) + reach.y))
            return;
        Walk walk{{camera.ray_through(image.raster, lens), camera.media}, {random.bits(), 0}, splat(camera.gain), 0};
        Surface surface{};
        Hit hit{};
        for (auto arrival = Walk::Arrival::passed_through; arrival == Walk::Arrival::passed_through;) {
            hit = rays.closest(scene, walk.segment.ray);
            arrival = walk.arrive(scene, hit, surface, [](LightPoint /*light*/) {}, [](Rgb /*color*/) {});
        }
        if (hit.point.instance != instance || length(surface.position - place) > 1e-3F * image.depth) return;

        LobeStorage lobes;
        const Vertex vertex =
            make_vertex(scene, hit.point, surface, -walk.segment.ray.direction, walk.segment.media, lobes);
        const Vec3 direction = -photon.segment.ray.direction;
        const BsdfValue bsdf = vertex.bsdf.evaluate(direction);
        if (is_black(bsdf.value)) return;
        const ChainGoal goal = ChainGoal::at(scene, photon.point);
        const Shot path = ChainSolver(scene, ChainStart::at(scene, vertex), goal, photon.code.reversed())
                              .shoot(direction, true, rays);
        if (!path.exists || !(length(path.miss) < 0.04F)) return;

        const float pixels = pixels_per_etendue(camera, vertex, direction);
        const float weight = source.photons / (source.photons * photon.density + bsdf.solid_angle_pdf * pixels);
        const Rgb passed = path.throughput * path.last.transmittance(scene, length(goal.place - path.last.ray.origin));
        splats.add(camera, image.raster,
                   walk.throughput * bsdf.value * passed * photon.radiance *
                       (photon.widening * pixels * weight / float(count)),
                   random.next());
    }
};

/// Moves the splats to the film.
struct SplatGatherPass {
    Film film;
    uint64_t* sums;

    RESTIR_HD void operator()(uint32_t pixel) const {
        uint64_t* sum = sums + size_t(pixel) * 3;
        film.add(pixel, Rgb{float(int64_t(sum[0])), float(int64_t(sum[1])), float(int64_t(sum[2]))} * Splats::unit);
        sum[0] = sum[1] = sum[2] = 0;
    }
};

}  // namespace restir
