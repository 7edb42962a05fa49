#include "core/scene/camera.h"

#include "core/error.h"

namespace restir {
namespace {

const std::vector<std::string>& filter_names() {
    static const std::vector<std::string> names = {"center", "box", "tent", "gaussian", "mitchell", "lanczos"};
    return names;
}

}  // namespace

void Camera::place(const Transform& right_up_forward) {
    const Eigen::Matrix3d axes = right_up_forward.linear();
    position = Vector(right_up_forward.translation());
    target = Vector(position.value + axes.col(2).normalized());
    up = Vector(axes.col(1).normalized());
    mirrored = axes.col(2).cross(axes.col(1)).dot(axes.col(0)) < 0;
}

Filter Filter::named(std::string_view name) {
    if (name == "center") return {FilterType::center, {0, 0}};
    if (name == "box") return {FilterType::box, {0.5F, 0.5F}};
    if (name == "tent") return {FilterType::tent, {1, 1}};
    if (name == "gaussian") return {FilterType::gaussian, {1.5F, 1.5F}, 0.5F};
    if (name == "mitchell") return {FilterType::mitchell, {2, 2}, 1.0F / 3, 1.0F / 3};
    if (name == "lanczos") return {FilterType::lanczos, {3, 3}, 3};
    throw InputError("{}", unknown_name("filter", name, filter_names()));
}

std::string Filter::name() const { return filter_names()[size_t(type)]; }

}  // namespace restir
