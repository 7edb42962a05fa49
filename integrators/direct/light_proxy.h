// Candidates by the block: compact stand-ins for light samples and for the surface, which one branch-free formula rates
// eight at a time. The rating only has to be positive wherever light can arrive. The winner is then evaluated exactly.
#pragma once

#include "core/lights/light_bounds.h"
#include "integrators/resampling/screen.h"

namespace restir {

/// Sends min(max(facing · ω + bias, 0), peak) towards ω, from `position`.
struct LightProxy {
    Vec3 position{};  ///< a direction, for an infinite light
    float finite = 0;
    Vec3 facing{};
    float bias = 0, peak = 0;
    float size = 0;  ///< the true point lies within this of `position`
    float per_range2 = 0;
};

RESTIR_HD_CALL LightProxy make_proxy(const SceneView& scene, int32_t index, Vec2 u) {
    const LightRecord& light = scene.lights.records[index];
    if (light.type == LightType::distant) return {-light.first, 0, {}, light.brightness, light.brightness};
    if (light.type == LightType::sky) {
        const LightConnection sky = connect_sky(scene, light, sample_sky(scene.lights.skies[light.owner], {}, u), {});
        const float irradiance = sky.solid_angle_pdf > 0 ? luminance(sky.radiance) / sky.solid_angle_pdf : 0;
        return {sky.direction, 0, {}, irradiance, irradiance};
    }
    if (light.type == LightType::triangle) {
        const Vec2 uv = sample_triangle(u);
        const auto primitive = uint32_t(index - scene.instances[light.owner].first_light);
        const float radiance = light.textured
                                   ? luminance(light.strength * emission_pattern(scene, {light.owner, primitive, uv}))
                                   : light.brightness;
        const Vec3 facing = light.area_normal() * radiance;
        const Vec3 position = TriangleEdges{light.position, light.first, light.second}.at(uv);
        const float peak = length(facing);
        return light.two_sided ? LightProxy{position, 1, {}, 0.5F * peak, peak}
                               : LightProxy{position, 1, facing, 0, peak};
    }
    const LightBounds bounds = bound_light(scene, light);
    LightProxy proxy{bounds.box.center(),     1, {}, bounds.intensity, bounds.intensity, bounds.radius,
                     square(1 / bounds.range)};
    if (bounds.spread == 0) {
        // A disk falls off as the cosine. A spot reaches its peak halfway from the edge of its beam.
        const float slope = bounds.intensity * (bounds.cos_beam > 0 ? 2 / (1 - bounds.cos_beam) : 1);
        proxy.facing = bounds.axis * slope;
        proxy.bias = -slope * bounds.cos_beam;
    }
    return proxy;
}

/// What a proxy could give any point within `radius` of `center`.
RESTIR_HD float rate_for_volume(const LightProxy& light, Vec3 center, float radius) {
    const Vec3 offset = center - light.position;
    const float gap = max(length(offset) - radius, 0.0F);
    if (square(gap) * light.per_range2 >= 1) return 0;
    const float ahead = dot(light.facing, offset) + length(light.facing) * radius;
    const float intensity = clamp((ahead > 0 ? ahead / max(gap, 1e-18F) : 0) + light.bias, 0.0F, light.peak);
    return intensity / (length_squared(offset) + 0.25F * square(radius + light.size));
}

struct alignas(64) ProxyBlock {
    static constexpr int width = 8;

    float x[width], y[width], z[width], finite[width];
    float facing_x[width], facing_y[width], facing_z[width], bias[width], peak[width];
    float size[width], per_range2[width];
    float weight[width];  ///< as in LightDraw; 0 for an empty lane
    int32_t light[width];
    float u[width], v[width];

    RESTIR_HD void set(int lane, const LightProxy& proxy, const LightDraw& draw) {
        x[lane] = proxy.position.x;
        y[lane] = proxy.position.y;
        z[lane] = proxy.position.z;
        finite[lane] = proxy.finite;
        facing_x[lane] = proxy.facing.x;
        facing_y[lane] = proxy.facing.y;
        facing_z[lane] = proxy.facing.z;
        bias[lane] = proxy.bias;
        peak[lane] = proxy.peak;
        size[lane] = proxy.size;
        per_range2[lane] = proxy.per_range2;
        weight[lane] = draw.weight;
        light[lane] = draw.light;
        u[lane] = draw.u.x;
        v[lane] = draw.u.y;
    }

    RESTIR_HD LightDraw draw(int lane) const { return {light[lane], {u[lane], v[lane]}, weight[lane]}; }
};

/// A diffuse lobe and one isotropic GGX lobe.
struct SurfaceProxy {
    Vec3 position, side, normal, toward_viewer;
    float cos_viewer;
    float all_sides;  ///< 1 if light from below counts too
    float diffuse = 0, glossy = 0, alpha2 = 1;
    GuideLobes for_guide;
    bool is_rough = true;  ///< no lobe that carries much of the light is narrow

    RESTIR_HD explicit SurfaceProxy(const Vertex& vertex)
        : position(vertex.lit_position()),
          side(vertex.bsdf.side),
          normal(vertex.bsdf.frame.z),
          toward_viewer(vertex.bsdf.frame.to_world(vertex.bsdf.wo)),
          cos_viewer(vertex.bsdf.wo.z),
          all_sides(vertex.bsdf.only_reflects ? 0.0F : 1.0F) {
        const Bsdf& bsdf = vertex.bsdf;
        float strongest = 0;
        for (int i = 0; i < bsdf.count; ++i) {
            const Lobe& lobe = bsdf.lobes[i];
            if (lobe.is_delta()) continue;
            is_rough &= lobe.is_diffuse() || lobe.facets.alpha.x * lobe.facets.alpha.y > 0.04F * lobe.probability;
            const bool has_peak = !lobe.is_diffuse() && lobe.only_reflects();
            for_guide.add(lobe, cos_viewer);
            diffuse += lobe.probability;
            if (has_peak && lobe.probability > strongest) {
                strongest = lobe.probability;
                alpha2 = max(lobe.facets.alpha.x * lobe.facets.alpha.y, lobe.tilted ? 0.1F : 0.002F);
            }
        }
        diffuse -= 0.98F * strongest;
        glossy = strongest * alpha2 / (4 * max(cos_viewer, 0.5F * sqrtf(alpha2)));
    }

    /// Roughly π · f · cos · L · dω for one lane, up to a factor that all lanes share.
    RESTIR_HD float rate(const ProxyBlock& block, int i) const {
        const float dx = block.x[i] - position.x * block.finite[i];
        const float dy = block.y[i] - position.y * block.finite[i];
        const float dz = block.z[i] - position.z * block.finite[i];
        const float distance2 = dx * dx + dy * dy + dz * dz;
        const float inverse = 1 / sqrtf(distance2 + 1e-30F);
        const float toward = -(dx * block.facing_x[i] + dy * block.facing_y[i] + dz * block.facing_z[i]);
        const float intensity = min(toward * inverse + block.bias[i], block.peak[i]);
        const float spread = min(block.size[i] * inverse, 1.0F);
        const float rise = (dx * side.x + dy * side.y + dz * side.z) * inverse + spread + 2 * all_sides;
        const float cosine = (dx * normal.x + dy * normal.y + dz * normal.z) * inverse;
        const float lit = max(max(cosine, -cosine * all_sides), 0.0F) + 0.25F * spread + 0.02F;
        // With h along wo + wi: (n·h)² = above / between, and D ∝ 1 / ((n·h)² (α² − 1) + 1)².
        const float between =
            2.001F + 2 * (dx * toward_viewer.x + dy * toward_viewer.y + dz * toward_viewer.z) * inverse;
        const float above = min(square(max(cosine + cos_viewer, 0.0F)), between);
        const float below = square(between - above + above * alpha2);
        const float window = 1 - square(min(distance2 * block.per_range2[i], 1.0F));
        const float rating = intensity * window * (diffuse * lit * below + glossy * between * between) /
                             (below * (distance2 + 0.25F * square(block.size[i])) + 1e-30F);
        return min(rise, intensity) > 0 ? rating : 0.0F;
    }
};

/// Presampled light draws, from which pixels take runs of candidates.
struct ProxyPool {
    const ProxyBlock* blocks = nullptr;
    uint32_t block_count = 0;

    /// Where a run of `count` starts. Runs that tile the pool keep to its tiling: each is then stratified, and
    /// neighbouring threads read fewer places.
    RESTIR_HD uint32_t first_block(float u, int count) const {
        const auto run = uint32_t(count + ProxyBlock::width - 1) / ProxyBlock::width;
        const uint32_t stride = block_count % run == 0 ? run : 1;
        const auto starts = int(block_count / stride);
        return uint32_t(min(int(u * float(starts)), starts - 1)) * stride;
    }
    RESTIR_HD uint32_t after(uint32_t block) const { return block + 1 == block_count ? 0 : block + 1; }

    /// Candidate `i` of the run that `u_start` picks.
    RESTIR_HD LightDraw draw(float u_start, int count, int i) const {
        return blocks[(first_block(u_start, count) + uint32_t(i / ProxyBlock::width)) % block_count].draw(
            i % ProxyBlock::width);
    }

    /// Resamples that run by their ratings.
    RESTIR_HD LightDraw resample(const SurfaceProxy& surface, int count, float u_start, RandomStream& random) const {
        constexpr int width = ProxyBlock::width;
        float kept_weights[width] = {};
        float kept_sum = 0;
        uint32_t kept_block = 0;
        float total = 0;
        uint32_t index = first_block(u_start, count);
        for (int left = count; left > 0; left -= width, index = after(index)) {
            const ProxyBlock& block = blocks[index];
            float weights[width];
            RESTIR_SIMD
            for (int i = 0; i < width; ++i)
                weights[i] = surface.rate(block, i) * block.weight[i] * (i < left ? 1.0F : 0.0F);
            const float sum = ((weights[0] + weights[4]) + (weights[2] + weights[6])) +
                              ((weights[1] + weights[5]) + (weights[3] + weights[7]));
            total += sum;
            const float takes = random.next() * total < sum ? 1.0F : 0.0F;
            RESTIR_SIMD
            for (int i = 0; i < width; ++i) kept_weights[i] = takes * weights[i] + (1 - takes) * kept_weights[i];
            kept_sum = takes * sum + (1 - takes) * kept_sum;
            kept_block += (index - kept_block) * uint32_t(int(takes));
        }
        if (total == 0) return {};

        const float target = random.next() * kept_sum;
        int lane = 0;
        float lane_weight = 0;
        float before = 0;
        for (int i = 0; i < width; ++i) {
            const bool reached = kept_weights[i] > 0 && before <= target;
            lane = reached ? i : lane;
            lane_weight = reached ? kept_weights[i] : lane_weight;
            before += kept_weights[i];
        }
        LightDraw winner = blocks[kept_block].draw(lane);
        winner.weight *= total / (lane_weight * float(count));
        return winner;
    }
};

}  // namespace restir
