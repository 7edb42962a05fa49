// The values of `shift`. Each source in shifts/ adds some, through RESTIR_ADD_SHIFTS with its own stem.
#pragma once

#include "integrators/restir_pt/path_resampling.h"

namespace restir {

class ShiftRegistry {
public:
    /// `declare` reads the shift's own settings, whose names start with `name` and a dot. `counters` name those that
    /// its `move` adds to.
    template <class Declare>
    void add(std::string name, Declare declare, std::vector<std::string> counters = {}) {
        const auto prepare = [declare, counters = std::move(counters)](Settings& settings) -> Maker {
            return [&settings, counters, shift = declare(settings)] {
                return std::make_unique<PathResampling<decltype(declare(settings))>>(settings, shift, counters);
            };
        };
        entries_.push_back({std::move(name), prepare});
    }

    /// Declares `shift` and the settings of every shift, and makes the integrator for the chosen one.
    static std::unique_ptr<Integrator> make(Settings& settings);

private:
    using Maker = std::function<std::unique_ptr<Integrator>()>;
    struct Entry {
        std::string name;
        std::function<Maker(Settings&)> prepare;
    };

    std::vector<Entry> entries_;
};

}  // namespace restir

/// Starts the function that adds a file's shifts to `shifts`.
#define RESTIR_ADD_SHIFTS(stem) void add_shifts_of_##stem(restir::ShiftRegistry& shifts)
