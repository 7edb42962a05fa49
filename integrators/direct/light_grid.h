// ReGIR (Boksansky, Jukarainen and Wyman 2021): pools of light samples that have been resampled for cells of the world.
#pragma once

#include "integrators/direct/grid_layout.h"
#include "integrators/direct/light_tiles.h"
#include "integrators/resampling/pairwise.h"
#include "integrators/resampling/screen.h"

namespace restir {

/// Only the cells in use get a pool. Which pool a cell gets is arbitrary; what the pool holds depends on the cell
/// alone.
struct LightGrid {
    struct Cell {
        Ball reach;
        int32_t pool;  ///< or `none`
        int32_t previous_cell;
        float confidence;
        uint32_t wanted;
    };

    GridLayout layout;
    Cell* cells;  ///< null if there is no grid
    ProxyBlock* blocks;
    uint32_t blocks_per_cell;

    RESTIR_HD uint32_t slots_per_cell() const { return blocks_per_cell * ProxyBlock::width; }

    RESTIR_HD int32_t cell_for(Vec3 position, SampleKey key, int bounce) const {
        RandomStream random(key, 0x6000U + uint32_t(bounce));
        const Vec2 xy = random.pair();
        return layout.jittered_cell(position, {xy.x, xy.y, random.next()});
    }

    /// Without blocks if the cell does not serve this position.
    RESTIR_HD ProxyPool pool(int32_t cell, Vec3 position) const {
        if (cell == none || cells[cell].pool == none) return {};
        if (length_squared(position - cells[cell].reach.center) > square(cells[cell].reach.radius)) return {};
        return {blocks + size_t(cells[cell].pool) * blocks_per_cell, blocks_per_cell};
    }
};

/// Marks the cells that the primary hits will look up.
struct GridMarkPass {
    LightGrid grid;
    FrameSeed seed;
    const PrimaryHit* hits;

    RESTIR_HD void operator()(uint32_t pixel) const {
        if (!hits[pixel].point.exists()) return;
        const int32_t cell = grid.cell_for(hits[pixel].position, seed.key(pixel), 0);
        if (cell != none) raise_flag(&grid.cells[cell].wanted);
    }
};

/// Gives each wanted cell a pool, and finds its history.
struct GridCellPass {
    LightGrid grid, previous;
    Queue<int32_t> pools;  ///< the cell of each pool
    Box bounds;            ///< if not empty, the cells that touch it are wanted
    float history_cap;

    RESTIR_HD void operator()(uint32_t index) const {
        LightGrid::Cell cell{{}, none, none, 1, 0};
        if (grid.cells[index].wanted != 0 || !bounds.empty()) {
            cell.reach = grid.layout.reach(int32_t(index));
            const Vec3 center = cell.reach.center;
            if (bounds.empty() || length(center - min(max(center, bounds.low), bounds.high)) <= cell.reach.radius) {
                cell.pool = int32_t(pools.push(int32_t(index)));
            }
            const int32_t before = previous.cells != nullptr ? previous.layout.cell_at(center) : none;
            if (before != none && previous.cells[before].pool != none) {
                cell.previous_cell = before;
                cell.confidence += min(previous.cells[before].confidence, history_cap);
            }
        }
        grid.cells[index] = cell;
    }
};

/// Fills each slot by resampling against its cell's volume, and merges it with the same slot of the previous frame.
struct GridFillPass {
    SceneView scene, previous_scene;
    LightMap to_previous, from_previous;
    FrameSeed seed;
    LightGrid grid, previous;
    const int32_t* pool_cells;
    LightSampler sampler;
    int32_t candidates;

    RESTIR_HD void operator()(uint32_t item) const {
        const uint32_t slot = item % grid.slots_per_cell();
        const auto index = uint32_t(pool_cells[item / grid.slots_per_cell()]);
        const LightGrid::Cell cell = grid.cells[index];
        RandomStream random({hash(seed.key(~2U).scramble, index * grid.slots_per_cell() + slot), seed.number}, 0);

        Selection<LightDraw> selection;
        LightProxy proxy;
        for (int i = 0; i < candidates; ++i) {
            const LightNumbers numbers = pool_numbers(seed, ~3U, index, slot * uint32_t(candidates) + uint32_t(i));
            const Receiver volume{cell.reach.center, {}, cell.reach.radius};
            const LightDraw draw = draw_of(choose_finite_light(scene.lights, sampler, volume, numbers.light_choice()),
                                           numbers.light_point());
            LightProxy candidate;
            const Rgb rating = rate(scene, draw, cell.reach, candidate).contribution;
            if (selection.offer(draw, rating, draw.weight / float(candidates), {}, random.next())) proxy = candidate;
        }
        Reservoir<LightDraw> reservoir = selection.finish(1);
        if (cell.previous_cell != none) {
            reservoir = merge_history(reservoir, cell, slot, random);
            rate(scene, reservoir.sample, cell.reach, proxy);
        }
        reservoir.sample.weight = reservoir.weight;
        grid.blocks[item / ProxyBlock::width].set(int(item % ProxyBlock::width), proxy, reservoir.sample);
    }

private:
    RESTIR_HD static Shifted<LightDraw> rate(const SceneView& view, const LightDraw& draw, Ball reach,
                                             LightProxy& proxy) {
        proxy = draw.light == none ? LightProxy{} : make_proxy(view, draw.light, draw.u);
        return {draw, splat(rate_for_volume(proxy, reach.center, reach.radius))};
    }

    RESTIR_HD Reservoir<LightDraw> merge_history(const Reservoir<LightDraw>& fresh, const LightGrid::Cell& cell,
                                                 uint32_t slot, RandomStream& random) const {
        const LightGrid::Cell before = previous.cells[cell.previous_cell];
        const ProxyBlock& block =
            previous.blocks[size_t(before.pool) * previous.blocks_per_cell + slot / ProxyBlock::width];
        const LightDraw old = block.draw(int(slot % ProxyBlock::width));
        const auto mapped = [](const LightMap& map, LightDraw draw) { return LightDraw{map(draw.light), draw.u}; };
        LightProxy unused;
        ReservoirHead history{old.weight};
        Shifted<LightDraw> incoming;
        ShiftValue outgoing;
        if (!history.empty()) {
            history.contribution = rate(previous_scene, old, before.reach, unused).contribution;
            incoming = rate(scene, mapped(from_previous, old), cell.reach, unused);
        }
        if (!fresh.empty())
            outgoing = rate(previous_scene, mapped(to_previous, fresh.sample), before.reach, unused).value();
        const float confidence = cell.confidence - 1;
        PairwiseMerge<LightDraw> merge(fresh, {}, confidence, false);
        merge.add_incoming(history, confidence, incoming, {}, {}, random.next());
        merge.add_outgoing(confidence, outgoing, {});
        return merge.finish(fresh.sample, random.next());
    }
};

}  // namespace restir
