#include "core/lights/tree_builder.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>

namespace restir {
namespace {

struct Item {
    Box box;
    Vec3 normal;  ///< zero for a light that shines all round
    float weight;
    uint32_t light;

    /// Three coordinates of place, then three of direction.
    float key(int dimension) const { return dimension < 3 ? box.center()[dimension] : normal[dimension - 3]; }
};

struct Cluster {
    Box box;
    Vec3 normal_sum{};
    float weight = 0;

    void add(const Cluster& other) {
        box.add(other.box);
        normal_sum += other.normal_sum;
        weight += other.weight;
    }
    void add(const Item& item) { add(Cluster{item.box, item.normal * item.weight, item.weight}); }

    /// Grows with the light in it, with its size, and up to 4× with the disagreement of its normals.
    float cost() const { return weight > 0 ? length_squared(box.size()) * (4 * weight - 3 * length(normal_sum)) : 0; }
};

using Items = std::span<Item>;

std::vector<Item> make_items(std::span<const LightRecord> lights) {
    std::vector<Item> items(lights.size());
    double total = 0;
    for (uint32_t i = 0; i < lights.size(); ++i) {
        const LightRecord& light = lights[i];
        Item& item = items[i] = {{light.position, light.position}, {}, light.brightness, i};
        if (light.type == LightType::triangle) {
            const Vec3 across = light.area_normal();
            item.box.add(light.position + light.first);
            item.box.add(light.position + light.second);
            item.weight *= length(across) / 4;
            if (!light.two_sided) item.normal = normalize_or(across, {});
        } else if (light.type == LightType::point && light.second.y > 0) {
            item.normal = light.first;
        }
        total += item.weight;
    }
    // A light that is dark now may wake later, and still needs a sensible place.
    const double average = total / double(items.size());
    for (Item& item : items) item.weight = float(average > 0 ? item.weight / average : 0) + 0.05F;
    return items;
}

/// Partitions the items where the two sides cost least, and returns the size of the first.
size_t split(Items items, bool evenly) {
    constexpr int bins = 8;
    Box places;
    Box normals;
    for (const Item& item : items) {
        places.add(item.box.center());
        normals.add(item.normal);
    }
    const auto bin_of = [&](const Item& item, int dimension) {
        const Box& span = dimension < 3 ? places : normals;
        return min(int(bins * (item.key(dimension) - span.low[dimension % 3]) / span.size()[dimension % 3]), bins - 1);
    };
    float best_cost = far_away;
    int best_dimension = -1;
    int best_bin = 0;
    for (int dimension = 0; dimension < 6 && !evenly; ++dimension) {
        const float extent = (dimension < 3 ? places : normals).size()[dimension % 3];
        if (!(extent > (dimension < 3 ? 0.2F * max_component(places.size()) : 0.5F))) continue;
        std::array<Cluster, bins> below;
        for (const Item& item : items) below[bin_of(item, dimension)].add(item);
        std::array<Cluster, bins> above = below;
        for (int i = 1; i < bins; ++i) {
            below[i].add(below[i - 1]);
            above[bins - 1 - i].add(above[bins - i]);
        }
        for (int i = 1; i < bins; ++i) {
            const float cost = below[i - 1].cost() + above[i].cost();
            if (cost < best_cost) std::tie(best_cost, best_dimension, best_bin) = std::tuple(cost, dimension, i);
        }
    }
    if (best_dimension < 0) return items.size() / 2;
    const auto rest =
        std::ranges::partition(items, [&](const Item& item) { return bin_of(item, best_dimension) < best_bin; });
    return items.size() - rest.size();
}

/// Splits the most populous part until there are four. Unused parts are empty.
std::array<Items, LightNode::width> divide(Items items, bool evenly) {
    std::array<Items, LightNode::width> parts{items};
    for (int count = 1; count < LightNode::width; ++count) {
        Items& largest = *std::ranges::max_element(parts, {}, &Items::size);
        if (largest.size() < 2) break;
        const size_t first = split(largest, evenly || items.size() <= LightNode::width);
        parts[count] = largest.subspan(first);
        largest = largest.first(first);
    }
    return parts;
}

}  // namespace

LightTopology build_light_topology(std::span<const LightRecord> lights) {
    constexpr size_t deepest_uneven_level = 24;
    LightTopology tree;
    tree.level_starts = {0};
    if (lights.empty()) return tree;
    std::vector<Item> items = make_items(lights);
    tree.slots.resize(items.size());
    tree.nodes.emplace_back().slot = LightNode::nothing;
    for (std::vector<Items> level{items}; !level.empty();) {
        const uint32_t first_node = tree.level_starts.back();
        tree.level_starts.push_back(uint32_t(tree.nodes.size()));
        std::vector<std::array<Items, LightNode::width>> parts(level.size());
        tbb::parallel_for(size_t(0), level.size(), [&](size_t i) {
            parts[i] = divide(level[i], tree.level_starts.size() > deepest_uneven_level);
        });
        level.clear();
        for (uint32_t i = 0; i < parts.size() * LightNode::width; ++i) {
            const Items part = parts[i / LightNode::width][i % LightNode::width];
            const uint32_t slot = first_node * LightNode::width + i;
            uint32_t child = LightNode::nothing;
            if (part.size() == 1) {
                child = part[0].light | LightNode::leaf_bit;
                tree.slots[part[0].light] = slot;
            } else if (!part.empty()) {
                child = uint32_t(tree.nodes.size());
                tree.nodes.emplace_back().slot = slot;
                level.push_back(part);
            }
            tree.nodes[slot / LightNode::width].child[slot % LightNode::width] = child;
        }
    }
    return tree;
}

}  // namespace restir
