#include <OpenImageIO/imageio.h>

#include <cstring>

#include "core/import/pbrt/primaries.h"
#include "tests/import/scratch_folder.h"

using namespace restir;
using namespace restir::scratch;

TEST_CASE("an EXR in ACES primaries is converted, and one with none is not") {
    const Folder folder;
    const auto round_trip = [&](Rgb color, bool aces) {
        const std::array<float, 8> primaries = {0.7347F, 0.2653F, 0, 1, 0.0001F, -0.077F, 0.32168F, 0.33767F};
        OIIO::ImageSpec spec(1, 1, 3, OIIO::TypeFloat);
        if (aces) spec.attribute("chromaticities", OIIO::TypeDesc(OIIO::TypeDesc::FLOAT, 8), primaries.data());
        const std::string file = (folder.path / "sky.exr").string();
        const auto output = OIIO::ImageOutput::create(file);
        REQUIRE((output->open(file, spec) && output->write_image(OIIO::TypeFloat, &color) && output->close()));
        std::memcpy(&color, pbrt::read_exr_as_rec709(file).bytes.data(), sizeof color);
        return color;
    };
    CHECK(round_trip({1, 2, 3}, false) == Rgb{1, 2, 3});
    // The ACES white is XYZ = (0.9526, 1, 1.0088).
    check_near(round_trip({1, 1, 1}, true), {1.047F, 0.995F, 0.915F}, 2e-3F);
}
