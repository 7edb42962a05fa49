// The file from which a job goes on after it was stopped.
#pragma once

#include <filesystem>
#include <string>

#include "core/json.h"

namespace restir {

constexpr int checkpoint_format = 1;

/// The file has a line of JSON, the renderer's state, and a digest of both.
class Checkpoint {
public:
    /// It lies beside `output`, under a name that `job` decides, so other settings never touch it. `inputs` is the
    /// digest of the scene's files.
    Checkpoint(const std::filesystem::path& output, const Json& job, uint64_t inputs);

    const std::filesystem::path& file() const { return file_; }

    struct Contents {
        Json position;
        std::string state;
    };
    /// Throws Unusable if it is damaged, or of another job, scene or build.
    Contents read() const;
    void write(Contents contents) const;

    struct Unusable : std::runtime_error {
        using std::runtime_error::runtime_error;
    };

private:
    uint64_t job_, inputs_;
    std::filesystem::path file_;
};

}  // namespace restir
