// From the command line's text to jobs.
#pragma once

#include "cli/commands.h"
#include "core/render/job.h"

namespace restir::cli {

void apply_flags(Job& job, const Flags& flags);
/// The job of a file, with the flags applied.
Job job_of(const std::string& input, const Flags& flags);

}  // namespace restir::cli
