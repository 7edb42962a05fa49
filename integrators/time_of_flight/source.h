// Where a pulse comes from: the spot of a laser, or a point on a finite light. A path's key names one for all its
// vertices, so that an ellipsoid has a focus before the last vertex is known.
#pragma once

#include "core/scene/medium_probe.h"
#include "integrators/path/walk.h"

namespace restir::tof {

/// The refractive index in a stack of media.
RESTIR_HD float index_in(const SceneView& scene, MediumStack media) {
    return media.empty() ? 1 : max(media.current(scene.media)->ior, 1.0F);
}

/// `make_vertex`, for call sites off the common path.
RESTIR_HD_CALL Vertex vertex_at(const SceneView& scene, const SurfacePoint& point, const Surface& surface,
                                Vec3 toward_viewer, MediumStack media, LobeStorage& lobes) {
    return make_vertex(scene, point, surface, toward_viewer, media, lobes);
}

RESTIR_HD_CALL BsdfValue scattering(const Bsdf& bsdf, Vec3 direction) { return bsdf.evaluate(direction); }

struct Source {
    enum class Kind : uint8_t { missing, lambert_spot, spot, point_light, sized_light, surface_light };

    Kind kind = Kind::missing;
    Surface surface{};   ///< a Lambertian spot's normal is on its lit side
    SurfacePoint point;  ///< of a spot; for a light, its index and the point on it
    Vec3 toward_laser{};
    Rgb strength{};    ///< what multiplies the spot's BSDF or the light's radiance; it holds 1/probability
    float length = 0;  ///< optical, of the beam

    RESTIR_HD bool exists() const { return kind != Kind::missing; }
    RESTIR_HD bool has_sides() const { return kind != Kind::point_light && kind != Kind::sized_light; }
};

/// What holds for all paths that a laser starts in one frame.
struct Beam {
    Source spot;  ///< if `fixed`
    MediumStack media;
    bool fixed;
};

/// Follows a beam to its first surface. `by_chance` is set if a see-through surface could have stopped it or not.
template <class Rays>
RESTIR_HD_CALL Source find_spot(const SceneView& scene, const Laser& laser, MediumStack media, Vec2 u, SampleKey key,
                                bool& by_chance, Rays& rays) {
    constexpr int beam_bounce = -1;
    const Vec3 direction =
        laser.cone > 0 ? frame_around(laser.direction).to_world(sample_cap(u, laser.cone)) : laser.direction;
    Segment segment{{laser.position, 0, direction, far_away}, media};
    Source spot{Source::Kind::spot, {}, {}, -direction, laser.power};
    for (;;) {
        const Hit hit = rays.closest_apart(scene, segment.ray, all_surfaces);
        if (!hit.point.exists()) return {};
        spot.point = hit.point;
        spot.surface = surface_at(scene, hit.point);
        spot.strength *= segment.transmittance(scene, hit.t);
        if (!scene.instances[hit.point.instance].see_through) break;
        const float transparency = transparency_at(scene, hit.point, segment.media);
        by_chance |= transparency > 0 && transparency < 1;
        if (!passes_through(scene, hit.point, segment, key, beam_bounce)) break;
        segment.cross(scene, hit, spot.surface);
    }
    spot.length = index_in(scene, media) * length(spot.surface.position - laser.position);

    LobeStorage lobes;
    const Bsdf bsdf = vertex_at(scene, spot.point, spot.surface, -direction, segment.media, lobes).bsdf;
    if (!bsdf.has_smooth_part) return {};
    const bool diffuse = scene.materials[scene.instances[spot.point.instance].material].type == MaterialType::diffuse;
    if (diffuse && bsdf.is_lambert() && length_squared(spot.surface.normal - spot.surface.shading_normal) < 1e-10F) {
        spot.kind = Source::Kind::lambert_spot;
        spot.surface.normal = bsdf.side;
        spot.strength *= lobes.lobes[0].color * inv_pi;
    } else {
        spot.strength *= 1 / max(fabsf(dot(spot.surface.normal, direction)), 1e-6F);
    }
    return spot;
}

/// Finds each laser's medium, and its spot if that is always the same.
struct BeamPass {
    SceneView scene;
    bool has_nested_media;
    Beam* beams;

    template <class Rays>
    RESTIR_HD void operator()(uint32_t index, Rays& rays) const {
        const Laser& laser = scene.lights.lasers[index];
        MediumStack media;
        for (uint32_t probe = 0; has_nested_media && probe < MediumProbePass::probes; ++probe) {
            const MediumStack found = MediumProbePass::probe(scene, laser.position, probe, rays);
            media = probe == 0 || found.entries == media.entries ? found : MediumStack{};
        }
        // A medium that the camera was given by name fills the open space.
        const MediumView* named = scene.camera.media.current(scene.media);
        if (media.empty() && named != nullptr && !named->nested) media = scene.camera.media;
        bool by_chance = laser.cone > 0;
        const Source spot = find_spot(scene, laser, media, {0.5F, 0.5F}, {}, by_chance, rays);
        beams[index] = {spot, media, !by_chance};
    }
};

/// Lasers and finite lights are chosen by their power.
struct SourceChoice {
    float lasers = 0, lights = 0;

    RESTIR_HD explicit SourceChoice(const LightSet& set) {
        for (uint32_t i = 0; i < set.laser_count; ++i) lasers += luminance(set.lasers[i].power);
        if (set.finite_count > 0) lights = ChildWeights(set.nodes[0], LightSampler::power, {}).total();
    }

    /// Within limits, since the scene may hide either group.
    RESTIR_HD float laser_share() const {
        return lasers == 0 ? 0 : lights == 0 ? 1 : clamp(lasers / (lasers + lights), 0.1F, 0.9F);
    }
};

/// The extent of a light in its own measure.
RESTIR_HD float own_size(const SceneView& scene, const LightRecord& light) {
    return light.type == LightType::shape ? shape_area(scene.instances[light.owner]) : 1;
}

RESTIR_HD Source light_source(const SceneView& scene, LightChoice choice, Vec2 u) {
    const LightRecord& light = scene.lights.records[choice.light];
    // Seen from its own centre, every shape is sampled by area.
    const Vec2 uv = sample_light_point(scene, choice.light, {light.position}, u).uv;
    Source source{light.second.z > 0 ? Source::Kind::sized_light : Source::Kind::point_light,
                  {light.position, 0, light.first, light.first},
                  {choice.light, 0, uv},
                  {},
                  splat(own_size(scene, light) / choice.probability)};
    if (light.type != LightType::point) {
        source.kind = Source::Kind::surface_light;
        source.surface =
            surface_at(scene, {light.owner, uint32_t(choice.light - scene.instances[light.owner].first_light), uv});
    }
    return source;
}

template <class Rays>
RESTIR_HD_CALL Source draw_source(const SceneView& scene, const Beam* beams, SampleKey key, Rays& rays) {
    const LightSet& lights = scene.lights;
    const BounceNumbers numbers(key, -2);  // a block that neither the camera nor a bounce has
    Vec2 u = numbers.light_choice();
    const SourceChoice groups(lights);
    const float share = groups.laser_share();
    if (u.x >= share) {
        if (!(groups.lights > 0)) return {};
        u.x = rescale(u.x, share, 1 - share);
        const LightChoice choice = choose_finite_light(lights, LightSampler::power, {}, u);
        if (!(choice.probability > 0)) return {};
        return light_source(scene, {choice.light, choice.probability * (1 - share)}, numbers.light_point());
    }
    uint32_t index = 0;
    for (float rest = u.x / share * groups.lasers; index + 1 < lights.laser_count; ++index) {
        rest -= luminance(lights.lasers[index].power);
        if (rest < 0) break;
    }
    const Laser& laser = lights.lasers[index];
    if (is_black(laser.power)) return {};
    bool by_chance = false;
    Source spot = beams[index].fixed
                      ? beams[index].spot
                      : find_spot(scene, laser, beams[index].media, numbers.light_point(), key, by_chance, rays);
    spot.strength *= groups.lasers / (share * luminance(laser.power));
    return spot;
}

/// A scene at one instant, with its beams.
struct World {
    SceneView scene;
    const Beam* beams;

    RESTIR_HD bool has_lone_spot() const {
        return scene.lights.laser_count == 1 && scene.lights.finite_count == 0 && beams[0].fixed;
    }

    /// Whether every key names the same source.
    RESTIR_HD bool has_one_source() const {
        const LightSet& lights = scene.lights;
        return has_lone_spot() || (lights.laser_count == 0 && lights.finite_count == 1 &&
                                   lights.records[0].type == LightType::point && lights.records[0].second.z == 0);
    }

    template <class Rays>
    RESTIR_HD Source source(SampleKey key, Rays& rays) const {
        if (has_lone_spot()) return beams[0].spot;
        return apart(rays, [&](Rays& own) { return draw_source(scene, beams, key, own); });
    }
};

/// The part of `glow` for all but a Lambertian spot.
RESTIR_HD_CALL void complete_glow(const SceneView& scene, const Source& source, Vec3 from, MediumStack media,
                                  LightConnection& light) {
    if (source.kind == Source::Kind::spot) {
        LobeStorage lobes;
        const Vertex spot = vertex_at(scene, source.point, source.surface, -light.direction, media, lobes);
        light.radiance *= scattering(spot.bsdf, source.toward_laser).value;
        return;
    }
    light = connect(scene, {source.point.instance, source.point.uv}, {from});
    const float reach = source.strength.x * light.solid_angle;
    light.radiance *= reach;
    light.solid_angle_pdf = reach > 0 ? 1 / reach : 0;
}

/// The light that a source sends to a place in these media. Its `radiance` is already divided by its density.
/// A spot has the intensity Φ · f · |cos θ|.
RESTIR_HD LightConnection glow(const SceneView& scene, const Source& source, Vec3 from, MediumStack media) {
    const Vec3 span = source.surface.position - from;
    const float distance_squared = max(length_squared(span), 1e-30F);
    const float distance = sqrtf(distance_squared);
    const Vec3 direction = span / distance;
    const float cosine = -dot(source.surface.normal, direction);
    const bool lambert = source.kind == Source::Kind::lambert_spot;
    const float clearance = copysignf(source.surface.epsilon + distance * 0x1p-21F, cosine);
    LightConnection light{direction,
                          source.strength * ((lambert ? max(cosine, 0.0F) : fabsf(cosine)) / distance_squared)};
    light.end = source.surface.position + source.surface.normal * clearance;
    light.finite = true;
    if (!lambert) complete_glow(scene, source, from, media, light);
    return light;
}

/// What a vertex sends on of a source's light, before any occlusion.
struct Lighting {
    LightConnection light;  ///< its radiance includes the MIS weight against finding the light by a BSDF ray
    Rgb scattered;          ///< f · |cos θ|

    RESTIR_HD Lighting(const SceneView& scene, const Source& source, const Vertex& vertex)
        : light(glow(scene, source, vertex.lit_position(),
                     vertex.media_toward(scene, source.surface.position - vertex.surface.position))),
          scattered{} {
        if (is_black(light.radiance)) return;
        const BsdfValue bsdf = scattering(vertex.bsdf, light.direction);
        scattered = bsdf.value;
        if (light.hittable) light.radiance *= mis_weight(light.solid_angle_pdf, bsdf.solid_angle_pdf);
    }

    RESTIR_HD Rgb value() const { return light.radiance * scattered; }
};

/// The radiance that a ray from `from` finds on a light, under MIS. `bsdf_pdf` is 0 if a source had no chance.
RESTIR_HD_CALL Rgb found_emission(const SceneView& scene, LightPoint light, Vec3 from, float bsdf_pdf) {
    const LightConnection connection = connect(scene, light, {from});
    if (bsdf_pdf == 0 || is_black(connection.radiance)) return connection.radiance;
    const float probability = (1 - SourceChoice(scene.lights).laser_share()) *
                              finite_light_probability(scene.lights, LightSampler::power, {}, light.light);
    const float reach = own_size(scene, scene.lights.records[light.light]) * connection.solid_angle;
    return connection.radiance * mis_weight(bsdf_pdf, probability / reach);
}

}  // namespace restir::tof
