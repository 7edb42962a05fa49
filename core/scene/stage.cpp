#include "core/scene/stage.h"

#include <chrono>

#include "core/device/launch.h"
#include "core/scene/medium_probe.h"

namespace restir {

Stage::Stage(std::shared_ptr<const Scene> host_scene, std::shared_ptr<Device> target)
    : device(std::move(target)), scene(std::move(host_scene)) {
    const auto start = std::chrono::steady_clock::now();
    refresh(0);
    device->take_usage();
    load_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::shared_ptr<const LightPlan> Stage::refresh(double time) {
    const double epoch = std::round(time);
    const bool same_assets = plan_ && plan_->assets->revision == scene->content_revision;
    if (same_assets && plan_->revision == scene->lights_revision && (!plan_->changes || plan_->epoch == epoch))
        return plan_;
    device->run_on_host([&] {
        auto assets = same_assets ? plan_->assets : std::make_shared<const SceneAssets>(*scene, device);
        auto plan = std::make_shared<const LightPlan>(*scene, assets, epoch, plan_.get());
        auto lights = plan->changes ? nullptr : std::make_shared<LightTables>(plan);
        if (lights) lights->update(*scene, assets->view, 0, Transform::Identity());
        still_lights_ = std::move(lights);
        plan_ = std::move(plan);
    });
    return plan_;
}

void Snapshot::update(Stage& stage, double time, const CameraView& camera, const Transform& camera_to_world,
                      int32_t camera_medium) {
    const std::shared_ptr<const LightPlan> plan = stage.refresh(time);
    Device& device = *stage.device;
    if (assets_ != plan->assets) {
        top_level_.reset();
        assets_ = plan->assets;
    }
    view_ = assets_->view;
    device.run_on_host([&] {
        if (!assets_->movers.empty()) move_instances(*stage.scene, time);
        if (plan->changes) {
            if (this->plan() != plan.get()) lights_ = std::make_shared<LightTables>(plan);
            lights_->update(*stage.scene, view_, time, camera_to_world);
        } else {
            lights_ = stage.still_lights();
        }
    });
    view_.lights = lights_->set;
    view_.camera = camera;
    view_.camera.media = MediumStack{}.with(camera_medium);
    if (camera_medium == none && assets_->has_nested_media) {
        probes_.ensure(device, MediumProbePass::probes);
        launch(device, "scene", {MediumProbePass::probes}, MediumProbePass{view_, probes_.data()});
        const std::vector<MediumStack> found = probes_.download();
        const auto agrees = [&](MediumStack other) { return other.entries == found[0].entries; };
        if (std::ranges::all_of(found, agrees)) view_.camera.media = found[0];
    }
}

void Snapshot::move_instances(const Scene& scene, double time) {
    const std::vector<SceneAssets::Mover>& movers = assets_->movers;
    const std::vector<Placement> placements = assets_->moving_placements(scene, time);
    placements_.ensure(*assets_->device, placements.size());
    placements_.upload(placements);
    view_.moving_placements = placements_.data();
    if (!assets_->geometry_moves) return;

    std::vector<std::pair<uint32_t, Affine>> moved;
    for (size_t i = 0; i < movers.size(); ++i) {
        if (movers[i].placed != none) moved.emplace_back(movers[i].placed, placements[i].to_world);
    }
    if (!top_level_) top_level_ = assets_->make_top_level();
    view_.bvh = top_level_->refit(view_, moved);
}

}  // namespace restir
