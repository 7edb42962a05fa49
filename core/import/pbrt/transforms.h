#pragma once

#include "core/import/pbrt/lexer.h"

namespace restir::pbrt {

/// The current transform, at the start and at the end of the shutter's interval.
struct Transforms {
    Transform start = Transform::Identity(), end = Transform::Identity();
    bool start_active = true, end_active = true;

    /// Carries out `directive`, if it is one of `directives`.
    bool apply(std::string_view directive, Lexer& lexer);
    bool moves() const { return start.matrix() != end.matrix(); }

    static constexpr std::array directives = {"Identity", "Translate", "Scale",           "Rotate",
                                              "LookAt",   "Transform", "ConcatTransform", "ActiveTransform"};
};

}  // namespace restir::pbrt
