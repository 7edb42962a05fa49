#include "core/lights/light_tables.h"

#include <tbb/parallel_for.h>

#include <numbers>
#include <unordered_map>

#include "core/device/launch.h"
#include "core/lights/light_passes.h"
#include "core/math/cdf.h"

namespace restir {
namespace {

bool is_finite(const Light& light) { return light.type == Light::Type::point || light.type == Light::Type::spot; }

Transform light_space(const Scene& scene, const Light& light, double time, const Transform& camera) {
    return light.node == Light::on_camera ? camera : scene.node_to_world(light.node, time);
}

float cosine_of(double degrees) { return float(std::cos(degrees * std::numbers::pi / 180)); }

LightRecord make_record(const Light& light, const Transform& space, const Vector& origin, double time) {
    LightRecord record{};
    record.type = is_finite(light)                     ? LightType::point
                  : light.type == Light::Type::distant ? LightType::distant
                                                       : LightType::sky;
    record.position = to_vec3(space * light.position.at(time) - origin);
    record.first = normalize_or(to_vec3((space.linear() * light.direction.at(time)).normalized()), {0, 0, -1});
    record.second = {-2, -2, float(light.size)};
    if (light.type == Light::Type::spot) {
        record.second.x = cosine_of(std::min(light.inner_angle, light.outer_angle));
        record.second.y = cosine_of(light.outer_angle);
    }
    record.falloff = light.falloff;
    record.range = light.range > 0 ? float(light.range) : far_away;
    record.strength = max(to_vec3(light.strength.at(time)), splat(0));
    record.brightness = luminance(record.strength);
    return record;
}

Laser make_laser(const Light& light, const Transform& space, const Vector& origin, double time) {
    const LightRecord record = make_record(light, space, origin, time);
    const double half_sine = std::sin(light.outer_angle * std::numbers::pi / 360);
    return {record.position, record.first, float(2 * half_sine * half_sine), record.strength};
}

void make_named_records(const Scene& scene, const LightPlan& plan, double time, const Transform& camera,
                        std::vector<LightRecord>& records) {
    records.resize(plan.named.size());
    tbb::parallel_for(tbb::blocked_range<size_t>(0, records.size(), 512), [&](const auto& range) {
        for (size_t i = range.begin(); i < range.end(); ++i) {
            const Light& light = scene.lights[plan.named[i]];
            records[i] = make_record(light, light_space(scene, light, time, camera), plan.assets->origin, time);
        }
    });
}

void write_surface_records(const SceneAssets& assets, const SceneView& view, LightRecord* records) {
    launch(*assets.device, "lights", {uint32_t(assets.light_owners.size())},
           SurfaceLightPass{view, assets.light_owners.data(), records});
}

}  // namespace

LightPlan::LightPlan(const Scene& scene, std::shared_ptr<const SceneAssets> scene_assets, double shape_time,
                     const LightPlan* earlier)
    : assets(std::move(scene_assets)), revision(scene.lights_revision), epoch(shape_time) {
    Device& device = *assets->device;
    changes = assets->emitters_change;
    for (const Light& light : scene.lights) {
        (light.type == Light::Type::laser ? lasers : named).push_back(int32_t(&light - scene.lights.data()));
        changes |= light.node == Light::on_camera || scene.node_moves(light.node) || light.strength.moves() ||
                   light.position.moves() || light.direction.moves();
    }
    const auto infinite = std::ranges::stable_partition(named, [&](int32_t i) { return is_finite(scene.lights[i]); });
    const auto skies = std::ranges::stable_partition(
        infinite, [&](int32_t i) { return scene.lights[i].type == Light::Type::distant; });
    distant_count = uint32_t(infinite.size() - skies.size());
    surface_count = uint32_t(assets->light_owners.size());
    finite_count = surface_count + uint32_t(named.size() - infinite.size());
    Identities identities;
    for (const int32_t index : named) {
        const Light& light = scene.lights[index];
        identities.emplace_back(light.name, light.type);
        const std::pair key{light.texture, light.layout};
        if (light.type != Light::Type::environment || sky_tables.contains(key)) continue;
        const bool known = earlier != nullptr && earlier->assets == assets && earlier->sky_tables.contains(key);
        sky_tables[key] = known ? earlier->sky_tables.at(key) : std::make_shared<SkyTable>(device, scene, light);
    }
    const bool same = earlier != nullptr && earlier->assets == assets && *earlier->identities_ == identities;
    if (same) {
        identities_ = earlier->identities_;
    } else {
        identities_ = std::make_shared<const Identities>(std::move(identities));
    }
    shape_tree(scene, same && (!changes || earlier->epoch == epoch) ? earlier : nullptr);
}

void LightPlan::shape_tree(const Scene& scene, const LightPlan* earlier) {
    Device& device = *assets->device;
    std::vector<LightRecord> others;
    make_named_records(scene, *this, epoch, scene.camera_to_world(scene.camera, epoch), others);
    std::vector<Vec3> positions(others.size());
    std::ranges::transform(others, positions.begin(), &LightRecord::position);
    if (earlier != nullptr) {
        // After an edit, a refit serves until an eighth of the lights have left the places that shaped the tree.
        size_t moved = 0;
        for (size_t i = 0; i < positions.size(); ++i)
            moved += positions[i] == earlier->shape->named_positions[i] ? 0 : 1;
        shape = earlier->shape;
        if (8 * moved <= finite_count) return;
    }
    const Buffer<Placement> placements(device, assets->moving_placements(scene, epoch));
    SceneView view = assets->view;
    view.moving_placements = placements.data();
    const Buffer<LightRecord> on_surfaces(device, surface_count);
    write_surface_records(*assets, view, on_surfaces.data());
    std::vector<LightRecord> records = on_surfaces.download();
    records.insert(records.end(), others.begin(), others.end());
    LightTopology topology = build_light_topology(std::span(records).first(finite_count));
    Buffer<uint32_t> slots(device, topology.slots);
    shape = std::make_shared<const Shape>(std::move(topology), std::move(slots), std::move(positions));
}

std::vector<int32_t> LightPlan::indices_in(const LightPlan& other) const {
    std::unordered_map<std::string_view, size_t> by_name;
    for (size_t i = 0; i < other.identities_->size(); ++i) by_name.try_emplace((*other.identities_)[i].first, i);
    std::vector<int32_t> indices;
    for (const auto& identity : *identities_) {
        const auto found = by_name.find(identity.first);
        const bool same = found != by_name.end() && (*other.identities_)[found->second] == identity;
        indices.push_back(same ? int32_t(surface_count + found->second) : -1);
        // The map must be one to one, even if names repeat.
        if (found != by_name.end()) by_name.erase(found);
    }
    return indices;
}

LightTables::LightTables(std::shared_ptr<const LightPlan> light_plan) : plan(std::move(light_plan)) {
    Device& device = *plan->assets->device;
    records_ = Buffer<LightRecord>(device, plan->surface_count + plan->named.size());
    nodes_ = Buffer<LightNode>(device, plan->shape->topology.nodes);
    node_bounds_ = Buffer<LightBounds>(device, nodes_.size());
    const auto infinite_count = uint32_t(records_.size()) - plan->finite_count;
    skies_ = Buffer<SkyView>(device, infinite_count);
    infinite_cdf_ = Buffer<float>(device, size_t(infinite_count + 1) * NormalBins::count);
    lasers_ = Buffer<Laser>(device, plan->lasers.size());
    set = {records_.data(),
           plan->finite_count,
           infinite_count,
           nodes_.data(),
           plan->shape->slots.data(),
           skies_.data(),
           0,
           infinite_cdf_.data(),
           plan->distant_count,
           plan->surface_count > 0 || infinite_count > plan->distant_count,
           uint32_t(lasers_.size()),
           lasers_.data()};
}

/// They are chosen by what they could give a normal. The faint ones keep a share, as the others may be hidden.
void LightTables::update_infinite(const Scene& scene, double time, const Transform& camera) {
    const std::span records = std::span(named_).last(set.infinite_count);
    std::vector<SkyView> skies(records.size());
    std::vector<const SkyTable*> tables(records.size());
    std::vector<double> irradiances(records.size());
    for (size_t i = 0; i < records.size(); ++i) {
        const Light& light = scene.lights[plan->named[named_.size() - records.size() + i]];
        irradiances[i] = records[i].brightness;
        if (light.type != Light::Type::environment) continue;
        const SkyTable& table = *plan->sky_tables.at({light.texture, light.layout});
        const Eigen::Matrix3d axes = light_space(scene, light, time, camera).rotation() * light.orientation;
        const Frame frame{to_vec3(axes.col(0)), to_vec3(axes.col(1)), to_vec3(axes.col(2))};
        records[i].owner = int32_t(i);
        skies[i] = {frame, light.layout, light.texture, table.cells, table.block_cdfs.data(), table.cell_cdfs.data()};
        tables[i] = &table;
        irradiances[i] *= pi * table.mean_luminance;
    }
    const double total = std::reduce(irradiances.begin(), irradiances.end());
    for (double& irradiance : irradiances) irradiance += irradiance > 0 ? 0.25 * total / set.infinite_count : 0;

    std::vector<float> cdfs(infinite_cdf_.size());
    const auto cdf_of = [&](int bin) { return &cdfs[bin * (records.size() + 1)]; };
    fill_cdf(irradiances, cdf_of(NormalBins::all_sides));
    for (int bin = 0; bin < NormalBins::all_sides; ++bin) {
        const Vec3 normal = NormalBins::center(bin);
        std::vector<double> weights = irradiances;
        for (size_t i = 0; i < records.size(); ++i) {
            if (tables[i] == nullptr) {
                // It counts more than a sky, which BSDF rays find too.
                weights[i] *= 3 * NormalBins::usefulness(-dot(normal, records[i].first));
            } else {
                // A sky's irradiance is the mean over all normals, which get a quarter of its light each.
                weights[i] *= 4 * tables[i]->useful_shares[NormalBins::of(skies[i].axes.to_local(normal))];
            }
        }
        fill_cdf(weights, cdf_of(bin));
    }
    infinite_cdf_.upload(cdfs);
    skies_.upload(skies);
    set.infinite_irradiance = float(total);
}

void LightTables::update(const Scene& scene, const SceneView& view, double time, const Transform& camera) {
    const SceneAssets& assets = *plan->assets;
    make_named_records(scene, *plan, time, camera, named_);
    std::vector<Laser> lasers;
    for (const int32_t index : plan->lasers) {
        const Light& light = scene.lights[index];
        lasers.push_back(make_laser(light, light_space(scene, light, time, camera), assets.origin, time));
    }
    lasers_.upload(lasers);

    if (set.infinite_count > 0) update_infinite(scene, time, camera);

    records_.upload(named_, plan->surface_count);
    if (!filled_ || assets.emitters_change) write_surface_records(assets, view, records_.data());
    filled_ = true;
    SceneView lit = view;
    lit.lights = set;
    const std::vector<uint32_t>& starts = plan->shape->topology.level_starts;
    for (size_t level = starts.size() - 1; level-- > 0;) {
        launch(*assets.device, "lights", {starts[level + 1] - starts[level]},
               LightRefitPass{lit, nodes_.data(), node_bounds_.data(), starts[level]});
    }
}

}  // namespace restir
