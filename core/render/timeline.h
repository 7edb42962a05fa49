#pragma once

#include "core/render/frame.h"
#include "core/render/renderer.h"
#include "core/scene/stage.h"

namespace restir {

/// One renderer's current and previous views of a stage.
class Timeline {
public:
    Timeline(std::shared_ptr<Stage> stage, const RenderOptions& options);

    /// Whether the current view is of this time, and no edit has outdated it.
    bool shows(double time) const;
    void move_to(double time);
    /// Drops the link to earlier frames.
    void forget();

    /// The current view, with no link to an earlier frame.
    FrameState lone_frame() const;
    /// The views for a frame that is about to be rendered, which then becomes the previous one.
    FrameState next_frame();

    bool has_moved() const { return current_ >= 0; }
    bool has_rendered() const { return rendered_ >= 0; }
    const SceneView& now() const { return snapshots_[current_].view(); }
    /// The view that came before the current one, or that one again if there was none.
    const SceneView& before() const { return linked_ ? snapshots_[1 - current_].view() : now(); }

private:
    const Camera& camera() const { return own_camera_ ? *own_camera_ : stage_->scene->camera; }
    CameraView camera_view(double time, const Vector& origin) const;

    std::shared_ptr<Stage> stage_;
    std::optional<Camera> own_camera_;
    int width_, height_;
    Buffer<float> filter_table_;
    FilterView filter_;
    Snapshot snapshots_[2];
    int current_ = -1, rendered_ = -1;
    double time_ = 0;
    bool linked_ = false;  ///< the other snapshot is an earlier view of the same assets
    Buffer<int32_t> to_previous_, from_previous_;
};

}  // namespace restir
