#include <zlib.h>

#include "tests/import/scratch_folder.h"

using namespace restir;
using namespace restir::scratch;

namespace {

const std::vector<Vec3> square_corners = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, -2}};

std::string header(std::string_view format, std::string_view real, std::string_view list, size_t faces = 1) {
    return fmt::format(
        "ply\nformat {0} 1.0\nelement vertex 4\nproperty {1} x\nproperty {1} y\nproperty {1} z\n"
        "element face {3}\nproperty list {2} vertex_indices\nend_header\n",
        format, real, list, faces);
}

template <class Real, class Count, class Index>
std::string binary_body(bool big_endian) {
    std::string body;
    const auto put = [&](auto value) {
        auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
        if (big_endian) std::ranges::reverse(bytes);
        body.append(bytes.begin(), bytes.end());
    };
    for (const Vec3 corner : square_corners) {
        for (int axis = 0; axis < 3; ++axis) put(Real(corner[axis]));
    }
    put(Count(4));
    for (int i = 0; i < 4; ++i) put(Index(i));
    return body;
}

const std::string ascii_vertices = "0 0 0\n1 0 0\n1 1 0\n0 1 -2\n";

}  // namespace

TEST_CASE("a PLY quad reads the same however it was saved") {
    const Folder folder;
    const std::string windows =
        "\xEF\xBB\xBFply\r\nformat ascii 1.0\r\ncomment é\r\nelement face 1\r\nproperty uchar flags\r\n"
        "property list uchar int vertex_index\r\nelement edge 1\r\nproperty list uchar int ends\r\nelement vertex 4\r\n"
        "property float z\r\nproperty uchar red\r\nproperty float x\r\nproperty float y\r\nend_header\r\n"
        "7 4 0 1 2 3\r\n2 0 1\r\n0 9 0 0\r\n0 9 +1 0.\r\n0 9 1e0 1\r\n-2\t9 0 1";
    for (const std::string& bytes :
         {header("ascii", "float", "uchar int") + ascii_vertices + "4 0 1 2 3\n", windows,
          header("binary_little_endian", "float", "uint8 int32") + binary_body<float, uint8_t, int32_t>(false),
          header("binary_big_endian", "double", "ushort uint") + binary_body<double, uint16_t, uint32_t>(true),
          header("binary_big_endian", "short", "int uchar") + binary_body<int16_t, int32_t, uint8_t>(true)}) {
        const std::filesystem::path packed = folder.path / "a.ply.gz";
        gzFile stream = gzopen(packed.c_str(), "wb");
        gzwrite(stream, bytes.data(), unsigned(bytes.size()));
        gzclose(stream);
        for (const Mesh& mesh : {read_ply(folder.write("a.ply", bytes)), read_ply(packed)}) {
            CHECK(mesh.positions == square_corners);
            CHECK(mesh.triangles == Triangles{{0, 1, 2}, {0, 2, 3}});
            CHECK(mesh.normals.empty());
        }
        std::filesystem::resize_file(packed, std::filesystem::file_size(packed) - 12);
        check_error([&] { read_ply(packed); }, "cut short");
    }
}

TEST_CASE("faults in a PLY are named with their place") {
    const Folder folder;
    const auto check = [&](const std::string& bytes, std::string_view part) {
        check_error([&] { read_ply(folder.write("a.ply", bytes)); }, part);
    };
    const std::string ascii = header("ascii", "float", "uchar int") + ascii_vertices;
    check("", "a.ply: is not a PLY file");
    check(ascii + "3 0 1 4\n", "a.ply: face 0: vertex index 4 is out of range");
    check(ascii + "3 0 1 -1\n", "vertex index -1");
    check(ascii + "3 0 1 2,0\n", "'2,0' is not a number");
    check(ascii + "3 0 1    ", "the file ends early");
    check(ascii + "400000000 0 1 2", "list length 400000000");
    check(header("ascii", "flaot", "uchar int"), "a.ply:4: unknown property type 'flaot'; did you mean 'float'?");
    check(header("binary_little_endian", "float", "uchar int", 400'000'000) + std::string(100, '\0'),
          "too short for the 400000000 'face'");
    check(header("ascii", "float", "uchar int", 4'000'000'000), "a.ply:7: '4000000000' is not a count");
}

TEST_CASE("a concave polygon is covered exactly") {
    Mesh mesh{.positions = {{2, 1, 0}, {1, 1, 0}, {1, 2, 0}, {0, 2, 0}, {0, 0, 0}, {2, 0, 0}}};
    add_polygon(mesh, std::array<uint32_t, 6>{0, 1, 2, 3, 4, 5});
    float area = 0;
    for (const auto& [a, b, c] : mesh.triangles) {
        const float signed_area =
            cross(mesh.positions[b] - mesh.positions[a], mesh.positions[c] - mesh.positions[a]).z / 2;
        CHECK(signed_area >= 0);
        area += signed_area;
    }
    CHECK(mesh.triangles.size() == 4);
    CHECK(area == 3);
}
