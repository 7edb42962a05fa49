// libFuzzer's entry. The current folder is a copy of samples/, and each input takes the place of the file that
// RESTIR_FUZZ names. A parser may accept it or throw InputError; anything else is a finding.
#include <libdeflate.h>

#include <cstdlib>
#include <fstream>

#include "core/image/npy.h"
#include "core/import/context.h"
#include "core/import/png.h"
#include "core/render/job.h"

namespace restir {
namespace {

/// No mutation would get past a checksum, so these inputs are packed here.
std::string deflated(std::string_view bytes) {
    static libdeflate_compressor* const compressor = libdeflate_alloc_compressor(0);
    std::string packed(libdeflate_zlib_compress_bound(compressor, bytes.size()), 0);
    packed.resize(libdeflate_zlib_compress(compressor, bytes.data(), bytes.size(), packed.data(), packed.size()));
    return packed;
}

std::string png_chunk(const std::string& name_and_data) {
    const auto word = [](uint32_t x) { return std::string{char(x >> 24), char(x >> 16), char(x >> 8), char(x)}; };
    return word(uint32_t(name_and_data.size() - 4)) + name_and_data +
           word(libdeflate_crc32(0, name_and_data.data(), name_and_data.size()));
}

/// The first 13 bytes are the header, and the others the rows.
std::string as_png(const std::string& bytes) {
    const size_t header = std::min<size_t>(bytes.size(), 13);
    return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR" + bytes.substr(0, header)) +
           png_chunk("IDAT" + deflated(bytes.substr(header))) + png_chunk("IEND");
}

/// A file of one shape.
std::string as_serialized(const std::string& bytes) {
    return std::string("\x1c\x04\x04\x00", 4) + deflated(bytes) + std::string(8, 0) + std::string("\x01\0\0\0", 4);
}

void parse(const std::string& name, const std::string& bytes) {
    const std::string format = format_of(name);
    if (format == ".npy") return void(decode_npy(bytes, name));
    if (format == ".rows") return void(decode_plain_png(as_png(bytes), name));
    const bool packs = format == ".shape";
    std::ofstream(packs ? "mesh.serialized" : name, std::ios::binary) << (packs ? as_serialized(bytes) : bytes);
    if (format == ".ply") return void(read_ply(name));
    if (name == "job.json") return void(read_job(name));
    load_scene(packs ? "serialized.xml" : format == ".mtl" ? "scene.obj" : name, {.approximate = true});
}

}  // namespace
}  // namespace restir

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    try {
        restir::parse(std::getenv("RESTIR_FUZZ"), {reinterpret_cast<const char*>(data), size});
    } catch (const restir::InputError&) {
        return 0;
    }
    return 0;
}
