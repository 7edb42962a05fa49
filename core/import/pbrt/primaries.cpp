#include "core/import/pbrt/primaries.h"

#include <OpenImageIO/imageio.h>

#include <cstring>

namespace restir::pbrt {
namespace {

/// The (x, y) of red, green, blue and white, in columns.
using Chromaticities = Eigen::Matrix<float, 2, 4>;

Eigen::Matrix3f rgb_to_xyz(const Chromaticities& xy) {
    Eigen::Matrix<float, 3, 4> xyz;
    xyz << xy, 1 - xy.colwise().sum().array();
    const Eigen::Matrix3f primaries = xyz.leftCols<3>();
    return primaries * (primaries.inverse() * xyz.col(3) / xy(1, 3)).asDiagonal();
}

}  // namespace

Bitmap read_exr_as_rec709(const std::filesystem::path& file) {
    Bitmap bitmap = read_bitmap(file);
    const Chromaticities rec709{{0.64F, 0.3F, 0.15F, 0.3127F}, {0.33F, 0.6F, 0.06F, 0.329F}};
    Chromaticities own = rec709;
    if (const auto input = OIIO::ImageInput::open(file.string())) {
        input->spec().getattribute("chromaticities", OIIO::TypeDesc(OIIO::TypeDesc::FLOAT, 8), own.data());
    }
    if (bitmap.channels < 3 || bitmap.type != TexelType::float32 || own.isApprox(rec709, 1e-3F)) return bitmap;

    const Eigen::Matrix3f convert = rgb_to_xyz(rec709).inverse() * rgb_to_xyz(own);
    if (!convert.allFinite()) throw InputError("{}: its chromaticities do not span a colour space", file.string());
    std::array<float, 3> texel{};
    Eigen::Map<Eigen::Vector3f> color(texel.data());
    for (size_t at = 0; at < bitmap.bytes.size(); at += bitmap.channels * sizeof(float)) {
        std::memcpy(texel.data(), &bitmap.bytes[at], sizeof texel);
        color = (convert * color).cwiseMax(0).eval();
        std::memcpy(&bitmap.bytes[at], texel.data(), sizeof texel);
    }
    return bitmap;
}

}  // namespace restir::pbrt
