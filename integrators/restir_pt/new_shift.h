// All that a file in shifts/ needs, to hold both a shift's kernels and its settings. docs/tutorial.md has an example.
#pragma once

#include "integrators/restir_pt/define_shift.h"

#ifdef RESTIR_KEEPS_HOST_CODE
#include "integrators/restir_pt/shift_registry.h"
#endif

/// Compiles the passes of `Shift`, and makes `stem`, which must be the file's, a value of `shift`. The other arguments
/// are those of ShiftRegistry::add after the name.
#define RESTIR_NEW_SHIFT(stem, Shift, ...) \
    RESTIR_DEFINE_SHIFT(Shift)             \
    RESTIR_ONCE(RESTIR_ADD_SHIFTS(stem) { shifts.add(#stem, __VA_ARGS__); })
