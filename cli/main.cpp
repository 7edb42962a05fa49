// The arguments of `restir`. Values stay text here: jobs check them, so flags and job files get the same messages.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>

#include "cli/commands.h"
#include "core/error.h"

namespace restir::cli {
namespace {

struct Flag {
    const char* names;
    const char* key;
    const char* value;  ///< null for a switch
    const char* help;
    bool repeats = false;
};

constexpr Flag render_flags[] = {
    {"-o,--output", "output", "FILE", "An image to write: .exr, .png, .jpg or .npy (default: INPUT's name, .exr)",
     true},
    {"--integrator", "integrator", "NAME", "See `restir integrators` (default: path)"},
    {"--set", "settings", "KEY=VALUE", "A setting of the integrator; VALUE is JSON or a bare word", true},
    {"--spp", "spp", "N", "Accumulate N frames (default: the scene's)"},
    {"--time", "time", "SECONDS", "Accumulate whole frames until the time is spent"},
    {"--history", "history", "N", "First run N frames that warm the reservoirs, uncounted and not shown"},
    {"--start", "start", "SECONDS", "Scene time of the first image (default: 0)"},
    {"--frames", "frames", "N", "Render a sequence of N images, to out.####.exr"},
    {"--fps", "fps", "F", "Frames a second, of history and sequences (default: 30)"},
    {"--size", "size", "WxH", "Image size in pixels (default: the scene's)"},
    {"--max-bounces", "max_bounces", "N", "1 is direct light (default: the scene's)"},
    {"--filter", "filter", "NAME", "box, tent, gaussian, center, mitchell or lanczos (default: the scene's)"},
    {"--denoise", "denoise", "NAME", "oidn, or temporal for history and sequences; biased (default: none)"},
    {"--upscale", "upscale", "N", "Render at 1/N of the size, and enlarge that with guides; biased (default: 1)"},
    {"--seed", "seed", "N", "Different seeds give independent images (default: 0)"},
    {"--aov", "aov", "NAME", "A layer to add to .exr outputs, such as depth, normal, albedo or motion", true},
    {"--stats", "stats", "FILE.json", "Write the statistics"},
    {"--checkpoint", "checkpoint", "SECONDS", "Between the checkpoints that a rerun goes on from, or 0 (default: 60)"},
};
constexpr Flag run_flags[] = {
    {"--device", "device", "cpu|cuda[:N]", "Where to render (default: cpu)"},
    {"--threads", "threads", "N", "CPU threads (default: every core)"},
    {"--quiet", "quiet", nullptr, "Show no progress and no summary"},
};
constexpr Flag import_flags[] = {
    {"--approximate", "approximate", nullptr, "Render unsupported features with stated substitutes"},
    {"-D,--define", "defines", "NAME=VALUE", "A value for $NAME in a Mitsuba file", true},
};
constexpr Flag display_flags[] = {
    {"--exposure", "exposure", "STOPS", "Display transform: exposure (default: 0)"},
    {"--tonemap", "tonemap", "NAME", "Display transform: aces (default), reinhard or clamp"},
    {"--bloom", "bloom", "SHARE", "Display transform: the share of light that spreads, from 0 (default) to 1"},
};
constexpr Flag compare_flags[] = {
    {"-o,--output", "output", "DIR", "The folder for the report, and for runs to resume from (default: report)"},
    {"--scheduler", "scheduler", "ADDRESS", "Render on the workers of this Dask scheduler, or scheduler file"},
    {"--fresh", "fresh", nullptr, "Time every method again, whatever runs the folder holds"},
};
constexpr Flag report_flags[] = {
    {"--style", "style", "FILE.json", "The figure's style, with the keys of a study's 'figure'"},
    {"--set", "set", "KEY=VALUE", "One of those keys, such as insets=3 or display.exposure=1", true},
};

template <size_t N>
void add_flags(CLI::App* command, const Flag (&table)[N], Flags& given) {
    for (const Flag& flag : table) {
        if (!flag.value) {
            command->add_flag_callback(flag.names, [&] { given[flag.key] = {"true"}; }, flag.help);
            continue;
        }
        const auto keep = [&](const CLI::results_t& values) {
            given[flag.key] = values;
            return true;
        };
        command->add_option(flag.names, keep, flag.help)
            ->type_name(flag.value)
            ->multi_option_policy(flag.repeats ? CLI::MultiOptionPolicy::TakeAll : CLI::MultiOptionPolicy::TakeLast);
    }
}

int run(int argc, char** argv) {
    CLI::App app("An offline research renderer with every ReSTIR variant behind one interface.", "restir");
    app.set_version_flag("--version", RESTIR_VERSION);
    app.require_subcommand(1);
    Flags flags;
    std::vector<std::string> inputs;
    std::string input, reference;
    bool json = false;
    const char* input_help = "A job (.json) or a scene (.pbrt .xml .gltf .glb .obj .json)";

    CLI::App* command = app.add_subcommand("render", "Render jobs or scenes; flags override a job's keys");
    command->add_option("INPUT", inputs, input_help)->required()->type_name("");
    add_flags(command, render_flags, flags);
    add_flags(command, run_flags, flags);
    add_flags(command, import_flags, flags);
    add_flags(command, display_flags, flags);
    command->callback([&] { render(inputs, flags); });

    command = app.add_subcommand("compare", "Run an equal-time study and write its report");
    command->add_option("STUDY", input, "A study (.json), or the name of a bundled one such as quickstart")
        ->required()
        ->type_name("");
    add_flags(command, compare_flags, flags);
    add_flags(command, run_flags, flags);
    command->callback([&] { hand_over("compare", input, flags); });

    command = app.add_subcommand("report", "Redraw a finished study, rendering nothing");
    command->add_option("DIR", input, "The folder that `compare` wrote")->required()->type_name("");
    add_flags(command, report_flags, flags);
    command->callback([&] { hand_over("report", input, flags); });

    command = app.add_subcommand("examples", "List the bundled scenes, studies and notebooks, or print one's path");
    command->add_option("NAME", input, "Such as lantern-court")->type_name("");
    command->callback([&] { hand_over("examples", input, flags); });

    command = app.add_subcommand("diff", "Print every metric of an image against a reference");
    command->add_option("IMAGE", input, "Linear radiance: .exr, .npy, .pfm or .hdr")->required()->type_name("");
    command->add_option("REFERENCE", reference, "The same, of equal size")->required()->type_name("");
    add_flags(command, display_flags, flags);
    command->add_flag("--json", json, "Print JSON");
    command->callback([&] { diff(input, reference, flags, json); });

    command = app.add_subcommand("info", "Say what a scene holds");
    command->add_option("INPUT", input, input_help)->required()->type_name("");
    add_flags(command, import_flags, flags);
    command->add_flag("--json", json, "Print JSON");
    command->callback([&] { info(input, flags, json); });

    command = app.add_subcommand("integrators", "List the integrators, or the settings of one");
    command->add_option("NAME", input, "An integrator")->type_name("");
    command->add_flag("--json", json, "Print JSON");
    command->callback([&] { integrators(input, json); });

    std::vector<std::string> names;
    for (const CLI::App* known : app.get_subcommands({})) names.push_back(known->get_name());
    if (argc > 1 && argv[1][0] != '-' && !std::ranges::contains(names, argv[1])) {
        throw InputError("{}", unknown_name("command", argv[1], names));
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& help) {
        return app.exit(help);
    } catch (const CLI::ParseError& error) {
        throw InputError("{} (see --help)", error.what());
    }
    return 0;
}

}  // namespace
}  // namespace restir::cli

int main(int argc, char** argv) {
    std::signal(SIGXFSZ, SIG_IGN);  // A write past a limit on file size then fails with a message.
    try {
        return restir::cli::run(argc, argv);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "restir: %s\n", restir::cause_of(error).c_str());
        return dynamic_cast<const restir::InputError*>(&error) ? 2 : 1;
    }
}
