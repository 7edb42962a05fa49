#include "core/render/timeline.h"

#include "core/error.h"
#include "core/scene/flat_camera.h"

namespace restir {

Timeline::Timeline(std::shared_ptr<Stage> stage, const RenderOptions& options)
    : stage_(std::move(stage)),
      own_camera_(options.camera),
      width_(options.width),
      height_(options.height),
      filter_table_(*stage_->device, filter_table(options.filter)),
      filter_{options.filter.type, options.filter.radius, filter_table_.data()} {}

CameraView Timeline::camera_view(double time, const Vector& origin) const {
    const Transform pose = Eigen::Translation3d(-origin) * stage_->scene->camera_to_world(camera(), time);
    CameraView view = flatten_camera(camera(), pose, time, width_, height_);
    view.filter = filter_;
    return view;
}

bool Timeline::shows(double time) const {
    if (!has_moved() || time != time_) return false;
    const LightPlan& plan = *snapshots_[current_].plan();
    return plan.revision == stage_->scene->lights_revision &&
           plan.assets->revision == stage_->scene->content_revision &&
           same_view(now().camera, camera_view(time, plan.assets->origin));
}

void Timeline::move_to(double time) {
    if (!std::isfinite(time)) throw InputError("time: {} is not a finite number of seconds", time);
    const std::shared_ptr<const LightPlan> plan = stage_->refresh(time);
    const CameraView view = camera_view(time, plan->assets->origin);
    const int next = rendered_ == 0 ? 1 : 0;
    current_ = rendered_;  // which stays valid if the update throws
    linked_ = false;
    snapshots_[next].update(*stage_, time, view, stage_->scene->camera_to_world(camera(), time), camera().medium);
    current_ = next;
    time_ = time;

    const LightPlan* earlier = has_rendered() ? snapshots_[rendered_].plan() : nullptr;
    linked_ = earlier != nullptr && earlier->assets == plan->assets;
    to_previous_ = {};
    from_previous_ = {};
    if (linked_ && !earlier->has_same_lights(*plan)) {
        // One entry more than there are lights, since a null map means that nothing changed.
        const auto upload = [&](std::vector<int32_t> indices) {
            indices.push_back(-1);
            return Buffer<int32_t>(*stage_->device, indices);
        };
        to_previous_ = upload(plan->indices_in(*earlier));
        from_previous_ = upload(earlier->indices_in(*plan));
    }
}

void Timeline::forget() {
    current_ = rendered_ = -1;
    linked_ = false;
}

FrameState Timeline::lone_frame() const {
    FrameState frame{now(), now(), false};
    frame.time = time_;
    frame.host_scene = stage_->scene.get();
    frame.assets = snapshots_[current_].plan()->assets.get();
    return frame;
}

FrameState Timeline::next_frame() {
    FrameState frame = lone_frame();
    frame.has_previous = rendered_ == current_ || linked_;
    if (rendered_ != current_ && linked_) {
        const uint32_t first_named = snapshots_[current_].plan()->surface_count;
        frame.previous = before();
        frame.to_previous = {first_named, to_previous_.data()};
        frame.from_previous = {first_named, from_previous_.data()};
    }
    rendered_ = current_;
    return frame;
}

}  // namespace restir
