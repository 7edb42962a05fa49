// A walk that keeps its optical length.
#pragma once

#include "integrators/time_of_flight/source.h"

namespace restir::tof {

/// How a path reaches its light.
enum class Technique : uint8_t {
    direct,     ///< its last vertex came from a BSDF ray, and is joined to the source
    ellipsoid,  ///< its last vertex was placed so that the path has a wanted length
    found,      ///< a BSDF ray met an emitter
};

/// Names one of the paths that a pixel's walks find in a frame.
struct PathName {
    static constexpr int max_walks = 1 << 12, max_crossing = 127;

    uint32_t bits = 0;

    RESTIR_HD static PathName of(int walk, int bounces, Technique technique, int crossing = 0) {
        return {uint32_t(walk) | uint32_t(technique) << 12 | uint32_t(bounces) << 14 |
                uint32_t(min(crossing, max_crossing)) << 25};
    }
    RESTIR_HD int walk() const { return int(bits & (max_walks - 1)); }
    RESTIR_HD Technique technique() const { return Technique(bits >> 12 & 3); }
    RESTIR_HD int bounces() const { return int(bits >> 14 & 0x7ff); }  ///< its scattering vertices, not counting a spot
    /// The see-through surfaces before an emitter that was found.
    RESTIR_HD int crossing() const { return int(bits >> 25); }
};

/// A pixel's walks take successive points of its sequence.
RESTIR_HD SampleKey walk_key(SampleKey pixel_key, int walks, int walk) {
    return {pixel_key.scramble, pixel_key.index * uint32_t(walks) + uint32_t(walk)};
}

/// Whether some lobe is diffuse, or has a microfacet width of at least `least_alpha`.
RESTIR_HD bool is_rough(const Bsdf& bsdf, float least_alpha) {
    bool rough = false;
    for (int i = 0; i < bsdf.count; ++i) {
        const Lobe& lobe = bsdf.lobes[i];
        rough |=
            lobe.is_diffuse() || (!lobe.is_delta() && min(lobe.facets.alpha.x, lobe.facets.alpha.y) >= least_alpha);
    }
    return rough;
}

/// Whether the density of a direction is the same from every viewpoint.
RESTIR_HD bool is_matte(const Bsdf& bsdf) {
    bool matte = bsdf.only_reflects;
    for (int i = 0; i < bsdf.count; ++i) matte &= bsdf.lobes[i].is_diffuse();
    return matte;
}

template <class Rays>
RESTIR_HD_CALL bool is_blocked(const SceneView& scene, const Ray& ray, bool by_any_surface, Rays& rays) {
    return rays.occluded(scene, ray) || (by_any_surface && scene.has_see_through &&
                                         rays.closest_apart(scene, ray, see_through_surfaces).point.exists());
}

/// The share of a source's light that gets along a shadow ray, for call sites off the common path.
template <class Rays>
RESTIR_HD Rgb passed_along(const SceneView& scene, const Segment& shadow, Rays& rays) {
    const bool blocked = apart(rays, [&](Rays& own) { return is_blocked(scene, shadow.ray, false, own); });
    return blocked ? Rgb{} : unblocked_transmittance(scene, shadow, rays);
}

/// Whether no surface of any kind stands between two others.
template <class Rays>
RESTIR_HD bool is_clear(const SceneView& scene, const Surface& from, const Surface& to, Rays& rays) {
    const Vec3 span = to.position - from.position;
    const Vec3 origin = from.origin_toward(span);
    const Vec3 way = to.origin_toward(-span) - facing(to.normal, span) * (length(span) * 0x1p-21F) - origin;
    const Ray ray{origin, 0, normalize_or(way, {0, 0, 1}), max(length(way) * (1 - 0x1p-18F), 1e-30F)};
    return !apart(rays, [&](Rays& own) { return is_blocked(scene, ray, true, own); });
}

struct Flight {
    Walk walk;
    Vec3 from;     ///< the last vertex itself, not a ray's origin beside it
    float length;  ///< optical, up to `from`
    float index;   ///< refractive, along the walk's segment. It is never under 1.

    RESTIR_HD float length_to(Vec3 position) const { return length + index * restir::length(position - from); }

    /// Makes `position` the last vertex.
    RESTIR_HD void reach(Vec3 position) {
        length = length_to(position);
        from = position;
    }

    /// The index beyond the last vertex, in a direction that no delta lobe gave.
    RESTIR_HD float index_toward(const Bsdf& bsdf, Vec3 direction) const {
        if (bsdf.only_reflects || dot(direction, bsdf.side) > 0) return index;
        for (int i = 0; i < bsdf.count; ++i) {
            if (bsdf.lobes[i].type == LobeType::glass) return max(index * bsdf.lobes[i].eta, 1.0F);
        }
        return index;
    }

    /// The whole length of the path that goes from the last vertex straight to the source.
    RESTIR_HD float length_through(const Source& source, float segment_index) const {
        return length + segment_index * restir::length(source.surface.position - from) + source.length;
    }

    RESTIR_HD void leave(const SceneView& scene, const Vertex& vertex, const BsdfSample& sample) {
        index = sample.is_delta() ? max(index * sample.eta, 1.0F) : index_toward(vertex.bsdf, sample.direction);
        walk.segment = vertex.leave(scene, sample.direction);
        ++walk.bounces;
    }
};

/// The optical length from the camera to a point that it sees along `direction`. Its rays start in one plane.
RESTIR_HD float camera_length(const SceneView& scene, Vec3 position, Vec3 direction) {
    const CameraView& camera = scene.camera;
    const bool pinhole = !camera.orthographic && camera.lens_radius == 0;
    const Vec3 span = position - camera.position;
    return index_in(scene, camera.media) *
           (pinhole ? length(span) : dot(span, camera.axes.z) / dot(direction, camera.axes.z));
}

}  // namespace restir::tof
