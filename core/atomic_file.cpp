#include "core/atomic_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <random>
#include <system_error>

#include "core/error.h"

namespace restir {
namespace {

namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

/// A new file in the folder of `target`, which is removed unless it is committed.
class Draft {
public:
    explicit Draft(const fs::path& target) : shown_(target.string()) {
        std::error_code error;
        target_ = fs::weakly_canonical(fs::absolute(target), error);  // A link keeps pointing to the new contents.
        if (error) throw InputError("{}: cannot write: {}", shown_, error.message());
        if (fs::exists(target_)) {
            if (!fs::is_regular_file(target_)) throw InputError("{}: cannot write: it is not a regular file", shown_);
            if (access(target_.c_str(), W_OK) != 0) throw InputError("{}: cannot write: {}", shown_, last_error());
        }
        if (!fs::is_directory(target_.parent_path())) {
            throw InputError("{}: cannot write: its folder does not exist", shown_);
        }
        std::random_device entropy;
        path_ = target_.parent_path() / fmt::format(".restir-{:08x}{:08x}.tmp", entropy(), entropy());
        descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor_ < 0) throw InputError("{}: cannot write: {}", shown_, last_error());
    }
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft() {
        close(descriptor_);
        unlink(path_.c_str());
    }

    void commit(std::string_view bytes) const {
        while (!bytes.empty()) {
            const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
            if (written < 0 && errno != EINTR) fail();
            if (written > 0) bytes.remove_prefix(size_t(written));
        }
        if (fsync(descriptor_) != 0 || rename(path_.c_str(), target_.c_str()) != 0) fail();
    }

private:
    [[noreturn]] void fail() const {
        throw std::runtime_error(fmt::format("{}: cannot write: {}", shown_, last_error()));
    }

    std::string shown_;
    fs::path target_, path_;
    int descriptor_ = -1;
};

}  // namespace

void check_writable(const fs::path& file) { const Draft trial(file); }

void write_atomically(const fs::path& file, std::string_view bytes) { Draft(file).commit(bytes); }

}  // namespace restir
