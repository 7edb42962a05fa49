#pragma once

#include "core/import/pbrt/parameters.h"

namespace restir::pbrt {

/// The directives that describe the image: camera, film, filter, sampler, integrator and options.
class View {
public:
    explicit View(const Source& source);

    void read_camera(Statement statement, const Transform& camera_to_world);
    void read_film(Statement& statement);
    void read_filter(Statement& statement);
    void read_sampler(Statement& statement);
    void read_integrator(Statement& statement);
    void read_option(Statement& statement);

    /// Sets the scene's camera. It depends on the film, which may be declared after it.
    void finish();

private:
    /// The part of the plane z = 1 (or of an orthographic camera's plane) that the image covers, in pbrt's units.
    Eigen::AlignedBox2d window(bool& reshaped);

    const Source& source_;
    SceneDefaults& defaults_;
    std::optional<Statement> camera_;
    Transform camera_to_world_ = Transform::Identity();
    Eigen::Array2i resolution_{1280, 720};
    Eigen::Array2i crop_low_{0, 0}, crop_high_ = resolution_;  ///< in pixels
    double iso_ = 100;
    bool centered_ = false;
};

}  // namespace restir::pbrt
