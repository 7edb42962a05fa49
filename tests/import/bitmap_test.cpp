#include <OpenImageIO/imageio.h>

#include <cstring>

#include "core/import/png.h"
#include "tests/import/scratch_folder.h"

using namespace restir;
using namespace restir::scratch;
using namespace std::string_literals;

namespace {

std::filesystem::path save(const Folder& folder, const std::string& name, OIIO::ImageSpec spec,
                           const std::vector<float>& values) {
    const std::filesystem::path file = folder.path / name;
    spec["oiio:UnassociatedAlpha"] = 1;
    spec["oiio:dither"] = 0;
    const auto output = OIIO::ImageOutput::create(file.string());
    REQUIRE(output->open(file.string(), spec));
    REQUIRE(output->write_image(OIIO::TypeFloat, values.data()));
    return file;
}

template <class Value>
std::vector<Value> values_of(const Bitmap& bitmap) {
    std::vector<Value> values(bitmap.bytes.size() / sizeof(Value));
    std::memcpy(values.data(), bitmap.bytes.data(), bitmap.bytes.size());
    return values;
}

using Bytes = std::vector<uint8_t>;

}  // namespace

TEST_CASE("a bitmap keeps its depth, its row order and the colour under its alpha") {
    const Folder folder;
    const std::vector<float> texels = {1, 0.2F, 0, 0.2F, 0, 0.4F, 1, 0};
    for (const char* name : {"a.png", "a.tga", "a.tif"}) {
        CAPTURE(name);
        const Bitmap bitmap = read_bitmap(save(folder, name, {1, 2, 4, OIIO::TypeUInt8}, texels));
        CHECK(bitmap.type == TexelType::uint8);
        CHECK(bitmap.height == 2);
        CHECK(bitmap.bytes == Bytes{255, 51, 0, 51, 0, 102, 255, 0});
    }
    const Bitmap deep = read_bitmap(save(folder, "b.png", {1, 1, 2, OIIO::TypeUInt16}, {0.4F, 0.2F}));
    CHECK(deep.type == TexelType::uint16);
    CHECK(deep.channels == 2);
    CHECK(values_of<uint16_t>(deep) == std::vector<uint16_t>{26214, 13107});
    for (const char* name : {"c.exr", "c.hdr"}) {
        const std::vector<float> bright = {4, 2, 1, 0.5F, 0.25F, 0.125F};
        const Bitmap bitmap = read_bitmap(save(folder, name, {1, 2, 3, OIIO::TypeHalf}, bright));
        CHECK(bitmap.type == TexelType::float32);
        CHECK(values_of<float>(bitmap) == bright);
    }
}

TEST_CASE("the fast PNG reader undoes every filter, and declines a damaged file") {
    const Folder folder;
    for (int channels = 1; channels <= 4; ++channels) {
        Bytes codes(size_t(13) * 9 * channels);
        std::vector<float> values(codes.size());
        for (size_t i = 0; i < codes.size(); ++i) {
            codes[i] = uint8_t(i * i * 7 % 257);
            values[i] = float(codes[i]) / 255;
        }
        for (const int filter : {8, 16, 32, 64, 128}) {  // libpng's flags for none, sub, up, average and Paeth
            OIIO::ImageSpec spec(13, 9, channels, OIIO::TypeUInt8);
            spec["png:filter"] = filter;
            std::string bytes = read_file(save(folder, "a.png", spec, values));
            CHECK(decode_plain_png(bytes, "a.png").value().bytes == codes);
            CHECK_THROWS_AS(decode_plain_png(bytes.substr(0, bytes.size() - 20), "a.png"), InputError);
            bytes[bytes.size() - 20] ^= 1;
            CHECK_THROWS_AS(decode_plain_png(bytes, "a.png"), InputError);
        }
    }
}

TEST_CASE("a PFM's rows are stored bottom first") {
    const Folder folder;
    const Bitmap bitmap = read_bitmap(folder.write("a.pfm", "Pf\n1 2\n-1.0\n\0\0\x80\x3f\0\0\0\x40"s));
    CHECK(values_of<float>(bitmap) == std::vector<float>{2, 1});
}

TEST_CASE("an EXR gives its data window, without extra channels") {
    const Folder folder;
    OIIO::ImageSpec spec(2, 1, 5, OIIO::TypeFloat);
    spec.x = spec.y = 3;
    spec.full_width = spec.full_height = 9;
    spec.channelnames = {"R", "G", "B", "Z", "id"};
    spec.alpha_channel = -1;
    const float infinity = std::numeric_limits<float>::infinity();
    const Bitmap bitmap = read_bitmap(save(folder, "a.exr", spec, {1, 2, 3, infinity, 9, 4, 5, 6, 8, 9}));
    CHECK(bitmap.width == 2);
    CHECK(values_of<float>(bitmap) == std::vector<float>{1, 2, 3, 4, 5, 6});
}

TEST_CASE("a bitmap in memory, or under the wrong extension, reads the same") {
    const Folder folder;
    const std::string bytes = read_file(save(folder, "a.png", {2, 1, 1, OIIO::TypeUInt8}, {0.2F, 1}));
    CHECK(decode_bitmap(bytes, "image 0.png").bytes == Bytes{51, 255});
    CHECK(decode_bitmap(bytes, "image 0.jpg").bytes == Bytes{51, 255});
    const std::string other = read_file(save(folder, "a.tif", {2, 1, 1, OIIO::TypeUInt8}, {0.2F, 1}));
    CHECK(decode_bitmap(other, "image 0.tif").bytes == Bytes{51, 255});
    CHECK(decode_bitmap(other, "image 0.jpg").bytes == Bytes{51, 255});
    CHECK(read_bitmap(folder.write("é b.jpg", bytes)).bytes == Bytes{51, 255});
}

TEST_CASE("bad bitmaps are refused by name") {
    const Folder folder;
    std::vector<float> noise(size_t(64) * 64 * 3);
    for (size_t i = 0; i < noise.size(); ++i) noise[i] = float(i * i % 251) / 251;
    for (const std::string name : {"a.jpg", "a.png", "a.exr", "a.tga", "a.hdr"}) {
        const std::string bytes = read_file(save(folder, name, {64, 64, 3, OIIO::TypeUInt8}, noise));
        check_error([&] { read_bitmap(folder.write("cut " + name, bytes.substr(0, bytes.size() / 2))); },
                    "cut " + name);
    }
    check_error([&] { read_bitmap(folder.write("text.png", "hello")); }, "text.png: not a readable image");
    check_error([&] { read_bitmap(save(folder, "nan.exr", {2, 1, 1, OIIO::TypeFloat}, {1, std::nanf("")})); },
                "nan.exr: the texel in column 1, row 0 is not finite");
    check_error([&] { read_bitmap(folder.write("huge.pfm", "PF\n30000 30000\n-1.0\n0000")); },
                "huge.pfm: 30000 x 30000 texels are past the limit");
}
