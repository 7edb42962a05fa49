#include "integrators/direct/grid_builder.h"

#include "core/error.h"

namespace restir {

int declare_pool_size(Settings& settings, const std::string& name, int fallback, const std::string& help) {
    const int size = settings.integer(name, fallback, ProxyBlock::width, 8192, help + " A multiple of 8.");
    if (size % ProxyBlock::width != 0)
        settings.refuse(name, fmt::format("{} is not a multiple of {}", size, ProxyBlock::width));
    return size;
}

GridBuilder::GridBuilder(Settings& settings)
    : type_(settings.choice("grid.layout", GridLayout::Type::shells, {"uniform", "shells"},
                            "Equal cubes, or shells around the camera whose cells grow with their distance.")),
      resolution_(
          settings.integer("grid.resolution", 16, 2, 64, "Cubes along the longest side, or cells over half a turn.")),
      slots_(declare_pool_size(settings, "grid.slots", 256, "Light samples in each cell.")),
      candidates_(settings.integer("grid.candidates", 2, 1, 64, "Draws that each slot is resampled from.")),
      cell_size_(settings.number("grid.cell_size", 0, 0, 1e12,
                                 "The side of a cube, or the radius at which shells start, in a grid that follows the "
                                 "camera. 0 fits the grid to the scene.")),
      jitter_(settings.number("grid.jitter", 0.25, 0, 2, "The width, in cells, of the random offset of a lookup.")),
      history_(
          settings.number("grid.history", 0, 0, 1000,
                          "If positive, slots reuse the previous frame's, which count for at most this many frames.")),
      sampler_(settings.choice("grid.sampler", LightSampler::tree, {"tree", "power", "uniform"},
                               "How lights are drawn for a cell.")) {
    constexpr int max_slots = 1 << 26;
    if (int64_t(lay_out({}).cell_count()) * slots_ > max_slots) {
        settings.refuse("grid.slots",
                        fmt::format("with this 'grid.resolution' the grid passes the limit of {} slots", max_slots));
    }
}

GridLayout GridBuilder::lay_out(const SceneView& scene) const {
    const Vec3 eye = scene.camera.position;
    const Box& bounds = scene.bounds;
    if (type_ == GridLayout::Type::shells) {
        // Cells are about as deep as they are wide, and the shells span distances of about 1 to 2,500.
        const int squares = (resolution_ + 1) / 2;
        const int shells = 5 * squares;
        const float growth = pi / 2 / float(squares);
        const float furthest = 1.1F * length(max(abs(bounds.low - eye), abs(bounds.high - eye)));
        const float first = cell_size_ > 0 ? cell_size_ : max(furthest * expf(-growth * float(shells)), 1e-12F);
        return {type_, eye, squares, 6 * squares, shells, first, growth, jitter_};
    }
    // A grid that follows the camera moves by whole cells, so that each keeps its history.
    const float step = cell_size_ > 0 ? cell_size_ : max(max_component(bounds.size()) / float(resolution_ - 1), 1e-12F);
    const Vec3 middle = cell_size_ > 0 ? Vec3{roundf(eye.x / step), roundf(eye.y / step), roundf(eye.z / step)} * step
                                       : bounds.center();
    return {type_,  middle - splat(0.5F * step * float(resolution_)), resolution_, resolution_, resolution_, step, 0,
            jitter_};
}

LightGrid GridBuilder::build(Device& device, const FrameState& frame, const PrimaryHit* hits) {
    if (history_ > 0) std::swap(current_, previous_);
    const LightGrid previous = frame.has_previous ? previous_.grid : LightGrid{};
    if (frame.scene.lights.finite_count == 0) return current_.grid = {};

    const GridLayout layout = lay_out(frame.scene);
    const auto blocks_per_cell = uint32_t(slots_ / ProxyBlock::width);
    current_.cells.ensure(device, layout.cell_count());
    current_.blocks.reserve(device, size_t(layout.cell_count()) * blocks_per_cell);
    const LightGrid grid = current_.grid = {layout, current_.cells.data(), current_.blocks.data(), blocks_per_cell};

    if (hits != nullptr) launch(device, "grid", frame.pixels(), GridMarkPass{grid, frame.seed, hits});
    const Queue<int32_t> pools = pools_.start(device, layout.cell_count());
    launch(device, "grid", {layout.cell_count()},
           GridCellPass{grid, previous, pools, hits != nullptr ? Box{} : frame.scene.bounds, history_});
    launch(device, "grid", pools.grid(uint32_t(slots_)),
           GridFillPass{frame.scene, frame.previous, frame.to_previous, frame.from_previous, frame.seed, grid, previous,
                        pools.items, sampler_, candidates_});
    return grid;
}

void GridBuilder::persist(Archive& archive) {
    if (history_ > 0) archive.pass(current_.cells, current_.blocks);
}

}  // namespace restir
