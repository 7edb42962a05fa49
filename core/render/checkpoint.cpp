#include "core/render/checkpoint.h"

#include <fmt/format.h>

#include <fstream>

#include "core/atomic_file.h"
#include "core/digest.h"
#include "core/render/describe.h"

namespace restir {
namespace {

std::string seal_of(std::string_view bytes) { return fmt::format("{:016x}", digest(bytes)); }

}  // namespace

Checkpoint::Checkpoint(const std::filesystem::path& output, const Json& job, uint64_t inputs)
    : job_(digest(json_text(job))),
      inputs_(inputs),
      file_(output.parent_path() / fmt::format("{:.100}.{:08x}.checkpoint", output.stem().string(), uint32_t(job_))) {}

Checkpoint::Contents Checkpoint::read() const {
    std::string bytes(std::filesystem::file_size(file_), 0);
    std::ifstream(file_, std::ios::binary).read(bytes.data(), std::streamsize(bytes.size()));
    const size_t line = std::min(bytes.find('\n'), bytes.size());
    const Json header = Json::parse(std::string_view(bytes).substr(0, line), nullptr, false);
    if (!header.contains("format")) throw Unusable("it is damaged");
    if (header["format"] != checkpoint_format) throw Unusable("it has another format");
    const size_t end = std::max(bytes.size(), seal_of({}).size()) - seal_of({}).size();
    if (end <= line || bytes.substr(end) != seal_of({bytes.data(), end})) throw Unusable("it is damaged");
    if (header.at("job") != job_) throw Unusable("it is of another job");
    if (header.at("inputs") != inputs_) throw Unusable("the scene's files have changed");
    if (header.at("build") != digest_of_build()) throw Unusable("it is of another build of the renderer");
    bytes.resize(end);
    return {header.at("position"), std::move(bytes.erase(0, line + 1))};
}

void Checkpoint::write(Contents contents) const {
    const Json header{{"format", checkpoint_format},
                      {"job", job_},
                      {"inputs", inputs_},
                      {"build", digest_of_build()},
                      {"position", contents.position}};
    std::string& bytes = contents.state.insert(0, json_text(header) + '\n');
    write_atomically(file_, bytes += seal_of(bytes));
}

}  // namespace restir
