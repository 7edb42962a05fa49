// The floor of any renderer's start-up: a program that only writes an EXR.
#include <OpenImageIO/imageio.h>

#include <vector>

int main() {
    constexpr int side = 64;
    const std::vector<float> pixels(size_t(side) * side * 3, 0.5F);
    const auto output = OIIO::ImageOutput::create("floor.exr");
    const bool written = output && output->open("floor.exr", OIIO::ImageSpec(side, side, 3, OIIO::TypeFloat)) &&
                         output->write_image(OIIO::TypeFloat, pixels.data()) && output->close();
    return written ? 0 : 1;
}
