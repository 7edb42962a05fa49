// The passes of one type of shift. A new shift's file defines them all, through new_shift.h. Those of the hybrid shift
// are spread over several files, which compile side by side.
#pragma once

#include "core/device/define_pass.h"
#include "integrators/resampling/merge.h"
#include "integrators/resampling/shade.h"
#include "integrators/restir_pt/mutation.h"
#include "integrators/restir_pt/shift_check.h"
#include "integrators/restir_pt/tree_pass.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define RESTIR_DEFINE_TREES(Shift, Lights) RESTIR_DEFINE_PASS(restir::TreePass<Shift, restir::Lights>)

#define RESTIR_DEFINE_QUEUED_SHIFTS(Shift)                                                  \
    RESTIR_DEFINE_PASS(restir::PairPass<restir::PathDomain<Shift>>)                         \
    RESTIR_DEFINE_PASS(restir::ShadowPass<restir::PathDomain<Shift>>)                       \
    RESTIR_DEFINE_PASS(restir::ShiftWalkPass<restir::PathDomain<Shift>>)                    \
    RESTIR_DEFINE_PASS(restir::MergePass<restir::PathDomain<Shift>, restir::Merge::queued>) \
    RESTIR_DEFINE_PASS(restir::ShadePass<restir::PathDomain<Shift>, false>)

#define RESTIR_DEFINE_DIRECT_SHIFTS(Shift)                                                    \
    RESTIR_DEFINE_PASS(restir::MergePass<restir::PathDomain<Shift>, restir::Merge::pairwise>) \
    RESTIR_DEFINE_PASS(restir::MergePass<restir::PathDomain<Shift>, restir::Merge::balance>)  \
    RESTIR_DEFINE_PASS(restir::MergePass<restir::PathDomain<Shift>, restir::Merge::winner>)   \
    RESTIR_DEFINE_PASS(restir::ShadePass<restir::PathDomain<Shift>, true>)                    \
    RESTIR_DEFINE_PASS(restir::ShiftPass<restir::PathDomain<Shift>>)                          \
    RESTIR_DEFINE_PASS(restir::MutationPass<Shift>)                                           \
    RESTIR_DEFINE_PASS(restir::ShiftCheckPass<Shift>)

#define RESTIR_DEFINE_SHIFT(Shift)            \
    RESTIR_DEFINE_TREES(Shift, SampledLights) \
    RESTIR_DEFINE_TREES(Shift, PooledLights)  \
    RESTIR_DEFINE_QUEUED_SHIFTS(Shift)        \
    RESTIR_DEFINE_DIRECT_SHIFTS(Shift)
// NOLINTEND(bugprone-macro-parentheses)
