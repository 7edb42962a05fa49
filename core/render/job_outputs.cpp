#include "core/render/job_outputs.h"

#include <set>

#include "core/atomic_file.h"
#include "core/error.h"

namespace restir {

namespace fs = std::filesystem;

fs::path numbered(const fs::path& pattern, int number) {
    std::string name = pattern.filename().string();
    const size_t last = name.rfind('#');
    if (last == std::string::npos) return pattern;
    const size_t first = name.find_last_not_of('#', last) + 1;  // npos + 1 is 0
    const size_t digits = last + 1 - first;
    return pattern.parent_path() / name.replace(first, digits, fmt::format("{:0{}}", number, digits));
}

fs::path image_path(const Job& job, const fs::path& output, int image) {
    if (!job.frames) return output;
    if (numbered(output, 0) != output) return numbered(output, image);
    return numbered(fs::path(output).replace_extension(".####" + output.extension().string()), image);
}

fs::path partial_path(const fs::path& output) {
    return fs::path(output).replace_extension(".partial" + output.extension().string());
}

bool numbers_its_stats(const Job& job) { return job.frames && numbered(job.stats, 0) != job.stats; }

std::vector<fs::path> output_files(const Job& job) {
    std::vector<fs::path> files;
    for (int image = 0; image < job.frames.value_or(1); ++image) {
        for (const fs::path& output : job.outputs) {
            files.push_back(image_path(job, output, image));
            files.push_back(partial_path(files.back()));
        }
        if (numbers_its_stats(job)) files.push_back(numbered(job.stats, image));
    }
    if (!job.stats.empty() && !numbers_its_stats(job)) files.push_back(job.stats);
    return files;
}

void check_outputs(std::span<const fs::path> outputs, std::span<const fs::path> inputs) {
    std::error_code ignored;  // `check_writable` names whatever is wrong with a path.
    const auto identity = [&](const fs::path& file) { return fs::weakly_canonical(fs::absolute(file), ignored); };
    std::set<fs::path> read, written, tried_folders;
    for (const fs::path& input : inputs) {
        if (!input.empty()) read.insert(identity(input));
    }
    for (const fs::path& output : outputs) {
        const fs::path file = identity(output);
        if (read.contains(file)) throw InputError("{}: this output would overwrite an input", output.string());
        if (tried_folders.insert(file.parent_path()).second || fs::exists(file, ignored) || ignored)
            check_writable(output);
        if (!written.insert(file).second) throw InputError("{}: this output would be written twice", output.string());
    }
}

}  // namespace restir
