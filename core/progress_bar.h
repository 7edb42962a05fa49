#pragma once

#include <chrono>
#include <string>

namespace restir {

/// Shows progress on standard error: a bar on a terminal, and elsewhere a plain line every ten seconds.
class ProgressBar {
public:
    ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar() { clear(); }

    /// `share` runs from 0 to 1. A new `label` starts a new task. Cheap enough to call for every frame.
    void update(const std::string& label, double share);
    /// Takes the bar off the screen, so that something else can be printed.
    void clear();

private:
    using Clock = std::chrono::steady_clock;
    bool terminal_, visible_ = false;
    std::string label_;
    Clock::time_point started_, shown_;
};

}  // namespace restir
