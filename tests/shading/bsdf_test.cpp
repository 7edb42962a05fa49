#include <doctest/doctest.h>

#include "core/render/transport.h"
#include "tests/kit/chi_square.h"
#include "tests/kit/staged.h"

using namespace restir;

namespace {

/// A material on the plane z = 0.
class Patch {
public:
    explicit Patch(const std::string& material)
        : staged_(R"({"objects": [{"type": "rectangle", "material": )" + material + "}]}"), scene_(staged_.at(0)) {}

    Bsdf seen_from(Vec3 direction) {
        const SurfacePoint point{0, 0, {0.3F, 0.3F}};
        return make_bsdf(scene_, point, surface_at(scene_, point), direction, {}, lobes_);
    }

private:
    kit::Staged staged_;
    const SceneView& scene_;
    LobeStorage lobes_{};
};

Vec3 at_cosine(float cosine) {
    return {0.8F * safe_sqrt(1 - cosine * cosine), 0.6F * safe_sqrt(1 - cosine * cosine), cosine};
}

/// The share of power that is scattered, in the green channel.
double albedo(const Bsdf& bsdf) {
    constexpr uint32_t count = 1 << 14;
    double sum = 0;
    for (uint32_t i = 0; i < count; ++i) {
        const BounceNumbers numbers({7, i}, 0);
        const BsdfSample sample = bsdf.sample(numbers.direction(), numbers.lobe());
        sum += sample.weight.y * square(sample.eta);
    }
    return sum / count;
}

const char* const rough_materials[] = {
    R"({"color": 0.7})",
    R"({"color": 0.4, "transmittance": 0.3})",
    R"({"type": "conductor", "metal": "Au", "alpha": 0.2})",
    R"({"type": "conductor", "metal": "Cu", "alpha": 0.15, "alpha_v": 0.5, "separable_masking": true})",
    R"({"type": "conductor", "color": 0.8, "alpha": 0.3, "alpha_v": 0.15, "distribution": "beckmann"})",
    R"({"type": "dielectric", "alpha": 0.35})",
    R"({"type": "dielectric", "alpha": 0.3, "alpha_v": 0.5, "distribution": "beckmann", "color": 0.5})",
    R"({"type": "coated_diffuse", "alpha": 0.2, "thickness": 0.01})",
    R"({"type": "coated_conductor", "metal": "Al", "alpha": 0.15, "coat_roughness": 0.2})",
    R"({"type": "principled", "roughness": 0.6, "metallic": 0.3, "transmission": 0.4, "coat": 1, "coat_roughness": 1, "sheen": 0.5, "anisotropy": 0.4})",
    R"({"type": "metallic_roughness", "roughness": 0.5, "metallic": 0.3, "transmission": 0.5, "coat": 0.7, "coat_roughness": 0.4})",
    R"({"type": "metallic_roughness", "roughness": 0.6, "transmission": 0.8, "thin": false})",
    R"({"type": "mix", "first": {"color": 0.9}, "second": {"type": "conductor", "alpha": 0.3}, "amount": 0.6})",
    R"({"type": "coated_diffuse", "alpha": 0.3, "normal_map": [0.65, 0.4, 0.95]})",
};

/// Follows light between a coat and its base, as pbrt's layered materials do.
double walked_albedo(const Microfacets& facets, Vec3 wo, Patch& base) {
    constexpr int count = 20000;
    constexpr float thickness = 0.01F;
    RandomStream random({3, 4}, 5);
    const auto scatter = [&](float eta, Vec3 from, float& weight) {
        const Lobe coat{
            .type = LobeType::glass, .color = splat(1), .facets = facets, .eta = eta, .scale = 1, .a = splat(1)};
        const Vec3 wi = sample_lobe(coat, from, random.pair(), random.next()).wi;
        weight *= is_black(wi) ? 0 : facets.is_smooth() ? 1 : facets.unshadowed(from, facets.shown_area(from), wi);
        return wi;
    };
    double sum = 0;
    for (int i = 0; i < count; ++i) {
        float weight = 1;
        Vec3 heading = scatter(1.5F, wo, weight);
        for (int trip = 0; trip < 200 && heading.z < 0 && weight > 0; ++trip) {
            const BsdfSample up = base.seen_from(-heading).sample(random.pair(), random.next());
            weight *= up.weight.y * expf(thickness / heading.z - thickness / max(up.direction.z, 1e-6F));
            if (!up.exists()) break;
            // From below, the coat's frame is upside down.
            const Vec3 next = scatter(1 / 1.5F, {-up.direction.x, -up.direction.y, up.direction.z}, weight);
            heading = {next.x, next.y, -next.z};
        }
        if (heading.z > 0) sum += weight;
    }
    return sum / count;
}

}  // namespace

TEST_CASE("every BSDF samples its density, from both sides") {
    for (const std::string material : rough_materials) {
        Patch patch(material);
        for (const float cosine : {0.9F, 0.3F, -0.6F}) {
            CAPTURE(material);
            CAPTURE(cosine);
            const Bsdf bsdf = patch.seen_from(at_cosine(cosine));
            const auto sample = [&](RandomStream& random) -> std::optional<Vec3> {
                const BsdfSample drawn = bsdf.sample(random.pair(), random.next());
                return drawn.exists() ? std::optional(drawn.direction) : std::nullopt;
            };
            CHECK(kit::sphere_p(sample, [&](Vec3 d) { return bsdf.evaluate(d).solid_angle_pdf; }) > kit::significance);
        }
    }
}

TEST_CASE("lobes can be sampled and evaluated one at a time") {
    for (const std::string material : {rough_materials[7], rough_materials[9], rough_materials[10]}) {
        CAPTURE(material);
        Patch patch(material);
        const Bsdf bsdf = patch.seen_from(at_cosine(0.7F));
        REQUIRE(bsdf.count > 1);
        const Vec3 direction = normalize({-0.4F, -0.5F, 0.6F});
        BsdfValue sum;
        for (int lobe = 0; lobe < bsdf.count; ++lobe) {
            sum.value += bsdf.evaluate(lobe, direction).value;
            sum.solid_angle_pdf += bsdf.evaluate(lobe, direction).solid_angle_pdf;
            const auto sample = [&](RandomStream& random) -> std::optional<Vec3> {
                const Vec3 drawn = bsdf.sample_direction(lobe, random.pair(), random.next()).direction;
                return is_black(drawn) ? std::nullopt : std::optional(drawn);
            };
            const auto density = [&](Vec3 d) {
                return bsdf.evaluate(lobe, d).solid_angle_pdf / bsdf.lobes[lobe].probability;
            };
            CHECK(kit::sphere_p(sample, density) > kit::significance);
        }
        CHECK(sum.value.x == doctest::Approx(bsdf.evaluate(direction).value.x));
        CHECK(sum.solid_angle_pdf == doctest::Approx(bsdf.evaluate(direction).solid_angle_pdf));
    }
}

TEST_CASE("physical materials are reciprocal and create no energy") {
    for (const std::string material : std::span(rough_materials).first(9)) {
        CAPTURE(material);
        Patch patch(material);
        const Vec3 a = at_cosine(0.45F);
        const Vec3 b = normalize({-0.5F, -0.2F, 0.8F});
        const float there = patch.seen_from(a).evaluate(b).value.y / b.z;
        CHECK(there > 0);
        CHECK(there == doctest::Approx(patch.seen_from(b).evaluate(a).value.y / a.z).epsilon(1e-4));
        for (const float cosine : {1.0F, 0.4F, 0.05F}) CHECK(albedo(patch.seen_from(at_cosine(cosine))) < 1.002);
    }
}

TEST_CASE("lossless materials scatter all light") {
    for (const std::string material : {R"({"color": 1})", R"({"type": "conductor"})", R"({"type": "dielectric"})",
                                       R"({"type": "thin_dielectric"})", R"({"type": "coated_diffuse", "color": 1})"}) {
        CAPTURE(material);
        Patch patch(material);
        for (const float cosine : {1.0F, 0.5F, 0.1F, -0.9F, -0.3F}) {
            CHECK(albedo(patch.seen_from(at_cosine(cosine))) == doctest::Approx(1).epsilon(1e-3));
        }
    }
}

TEST_CASE("Fresnel terms have their known values") {
    CHECK(fresnel_dielectric(1, 1.5F) == doctest::Approx(0.04));
    CHECK(fresnel_dielectric(0.5F, 1.5F) == doctest::Approx(0.0891867));
    CHECK(fresnel_dielectric(0.7F, 1 / 1.5F) == 1);
    CHECK(fresnel_conductor(0.5F, splat(1.5F), {}).x == doctest::Approx(0.0891867));
    CHECK(fresnel_conductor(1, splat(0.2F), splat(3)).x == doctest::Approx((0.64 + 9) / (1.44 + 9)));
}

TEST_CASE("analytic coats match a random walk between the layers") {
    struct Case {
        const char* coated;
        const char* base;
        float coat_alpha;
        double tolerance;
    };
    // Under the coat, gold's index is divided by the coat's.
    const Case cases[] = {
        {R"("type": "coated_diffuse", "color": 0.5)", R"({"color": 0.5})", 0, 0.01},
        {R"("type": "coated_diffuse", "color": 1)", R"({"color": 1})", 0, 0.01},
        {R"("type": "coated_diffuse", "color": 0.9, "alpha": 0.1)", R"({"color": 0.9})", 0.1F, 0.01},
        {R"("type": "coated_diffuse", "color": 0.9, "alpha": 0.5)", R"({"color": 0.9})", 0.5F, 0.01},
        {R"("type": "coated_conductor", "eta": 0.375, "k": 2.4)", R"({"type": "conductor", "eta": 0.25, "k": 1.6})", 0,
         0.01},
        {R"("type": "coated_conductor", "eta": 0.375, "k": 2.4, "alpha": 0.1, "coat_roughness": 0.1)",
         R"({"type": "conductor", "eta": 0.25, "k": 1.6, "alpha": 0.1})", 0.1F, 0.02},
        {R"("type": "coated_conductor", "eta": 0.375, "k": 2.4, "alpha": 0.3)",
         R"({"type": "conductor", "eta": 0.25, "k": 1.6, "alpha": 0.3})", 0, 0.02},
    };
    for (const Case& test : cases) {
        const std::string material = std::string("{") + test.coated + R"(, "thickness": 0.01})";
        CAPTURE(material);
        Patch coated(material);
        Patch base(test.base);
        for (const float cosine : {1.0F, 0.6F, 0.25F}) {
            CAPTURE(cosine);
            const Microfacets facets{{test.coat_alpha, test.coat_alpha}, Distribution::ggx, false};
            const double walked = walked_albedo(facets, at_cosine(cosine), base);
            CHECK(std::abs(albedo(coated.seen_from(at_cosine(cosine))) - walked) < test.tolerance);
        }
    }
    // What pbrt-v4 itself gives with its defaults.
    CHECK(
        std::abs(albedo(Patch(R"({"type": "coated_diffuse", "color": 0.5, "thickness": 0.01})").seen_from({0, 0, 1})) -
                 0.30) < 0.01);
}
