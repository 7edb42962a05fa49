#include "core/import/native/parents.h"

#include "core/import/context.h"

namespace restir::native {

int32_t Parents::find(const JsonValue& value) {
    if (value.json().is_null()) return none;
    if (value.json().is_number()) return int32_t(value.integer(0, int64_t(scene_.nodes.size()) - 1));
    for (; nodes_seen_ < scene_.nodes.size(); ++nodes_seen_) {
        const std::string& name = scene_.nodes[nodes_seen_].name;
        if (!name.empty()) nodes_.emplace(name, nodes_seen_);
    }
    for (; instances_seen_ < scene_.instances.size(); ++instances_seen_) {
        const std::string& name = scene_.instances[instances_seen_].name;
        if (!name.empty()) instances_.emplace(name, instances_seen_);
    }

    const std::string& name = value.text();
    const auto& named = nodes_.contains(name) ? nodes_ : instances_;
    const size_t count = named.count(name);
    if (count > 1) value.fail(fmt::format("{} objects are named '{}'", count, excerpt(name)));
    if (count == 0) {
        std::vector<std::string> names;
        for (const auto* kind : {&nodes_, &instances_}) {
            for (const auto& entry : *kind) names.push_back(entry.first);
        }
        std::ranges::sort(names);
        value.fail(unknown_name("object", name, names));
    }
    const int32_t index = named.find(name)->second;
    if (&named == &nodes_) return index;
    const Instance& instance = scene_.instances[index];
    scene_.nodes.push_back({.name = name, .parent = instance.node, .matrix = instance.transform});
    ++scene_.content_revision;
    return int32_t(scene_.nodes.size()) - 1;
}

Json parent_to_json(const Scene& scene, int32_t node) {
    if (node == none) return nullptr;
    const std::string& name = scene.nodes[node].name;
    if (name.empty() || name == "camera" || std::ranges::count(scene.nodes, name, &Node::name) > 1) return node;
    return name;
}

}  // namespace restir::native
