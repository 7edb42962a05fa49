#include "core/import/pbrt/transforms.h"

#include <numbers>

namespace restir::pbrt {
namespace {

Vector read_vector(Lexer& lexer) {
    Vector vector;
    for (double& component : vector) component = lexer.number();
    return vector;
}

Transform read_matrix(Lexer& lexer) {
    if (!lexer.accept('[')) lexer.place().fail("expected 16 numbers in brackets");
    Eigen::Matrix4d matrix;
    for (double& entry : matrix.reshaped()) entry = lexer.number();
    if (!lexer.accept(']')) lexer.place().fail("expected 16 numbers in brackets");
    if (matrix(3, 3) == 0 || !(matrix.row(3).head<3>() / matrix(3, 3)).isZero(1e-5)) {
        lexer.place().fail("the matrix is not affine; its translation belongs in places 13 to 15");
    }
    Transform transform(Eigen::Matrix4d(matrix / matrix(3, 3)));
    transform.makeAffine();
    return transform;
}

Transform read_look_at(Lexer& lexer) {
    const Vector eye = read_vector(lexer);
    const Vector z = (read_vector(lexer) - eye).normalized();
    const Vector x = read_vector(lexer).normalized().cross(z);
    if (!(x.norm() > 1e-9)) lexer.place().fail("LookAt's target is at the eye, or straight along 'up' from it");
    Transform camera_to_world = Transform::Identity();
    camera_to_world.affine() << x.normalized(), z.cross(x.normalized()), z, eye;
    return camera_to_world.inverse(Eigen::Isometry);
}

}  // namespace

bool Transforms::apply(std::string_view directive, Lexer& lexer) {
    Transform step = Transform::Identity();
    if (directive == "Translate") {
        step.translate(read_vector(lexer));
    } else if (directive == "Scale") {
        step.scale(read_vector(lexer));
    } else if (directive == "Rotate") {
        const double angle = lexer.number() * std::numbers::pi / 180;
        const Vector axis = read_vector(lexer);
        if (angle != 0 && !(axis.norm() > 0)) lexer.place().fail("the axis of a rotation cannot be zero");
        step.rotate(Eigen::AngleAxisd(angle, axis.normalized()));
    } else if (directive == "LookAt") {
        step = read_look_at(lexer);
    } else if (directive == "Transform" || directive == "ConcatTransform") {
        step = read_matrix(lexer);
    } else if (directive == "ActiveTransform") {
        const std::string_view which = lexer.word();
        start_active = which == "All" || which == "StartTime";
        end_active = which == "All" || which == "EndTime";
        if (!start_active && !end_active)
            lexer.place().fail(unknown_name("time", which, {"All", "StartTime", "EndTime"}));
    } else if (directive != "Identity") {
        return false;
    }
    const bool replaces = directive == "Identity" || directive == "Transform";
    if (start_active) start = replaces ? step : start * step;
    if (end_active) end = replaces ? step : end * step;
    if (!(start.matrix().norm() + end.matrix().norm() < far_away)) lexer.place().fail("the transform is too large");
    return true;
}

}  // namespace restir::pbrt
