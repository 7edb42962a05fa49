#include "core/progress_bar.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

namespace restir {
namespace {

constexpr int bar_width = 24;

int terminal_columns() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string clock_text(double seconds) {
    const auto whole = int64_t(std::min(seconds + 0.5, 1e9));
    if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
    return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

ProgressBar::ProgressBar() : terminal_(isatty(STDERR_FILENO) != 0), started_(Clock::now()), shown_(started_) {}

void ProgressBar::update(const std::string& label, double share) {
    using Seconds = std::chrono::duration<double>;
    const Clock::time_point now = Clock::now();
    if (label != label_) {
        label_ = label;
        started_ = now;
    }
    if (Seconds(now - shown_).count() < (terminal_ ? 0.1 : 10)) return;
    shown_ = now;

    share = std::clamp(share, 0.0, 1.0);
    const double spent = Seconds(now - started_).count();
    std::string figures = fmt::format("{:3.0f}%", 100 * share);
    if (share > 0 && spent > 1) figures += fmt::format(", {} left", clock_text(spent * (1 - share) / share));
    if (!terminal_) {
        fmt::print(stderr, "{}: {}\n", label, figures);
        return;
    }
    const std::string line =
        fmt::format("[{:<{}}] {}  {}", std::string(size_t(share * bar_width), '='), bar_width, figures, label);
    fmt::print(stderr, "\r{:.{}}\x1b[K", line, terminal_columns() - 1);  // A line that wraps could not be redrawn.
    visible_ = true;
}

void ProgressBar::clear() {
    if (visible_) std::fputs("\r\x1b[K", stderr);
    visible_ = false;
}

}  // namespace restir
