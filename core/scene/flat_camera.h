#pragma once

#include <vector>

#include "core/scene/camera.h"
#include "core/scene/camera_view.h"

namespace restir {

/// The `table` of a FilterView; empty if the filter needs none.
std::vector<float> filter_table(const Filter& filter);

/// `pose` is what Scene::camera_to_world gives, relative to the stage's origin. The filter and media are left unset.
CameraView flatten_camera(const Camera& camera, const Transform& pose, double time, int width, int height);

bool same_view(const CameraView& a, const CameraView& b);

}  // namespace restir
