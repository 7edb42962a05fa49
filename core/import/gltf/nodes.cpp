#include "core/import/gltf/nodes.h"

#include "core/import/gltf/accessor.h"

namespace restir::gltf {
namespace {

using Quaternion = Eigen::Quaterniond;

/// Skeletons and exported CAD assemblies run deeper than other nesting does.
constexpr int max_depth = 4 * max_nesting;

Node read_pose(const JsonValue& description) {
    Node node{.name = name_of(description)};
    if (const auto value = description.find("translation")) node.translation = value->numbers<3>();
    if (const auto value = description.find("rotation")) node.rotation = Quaternion(value->numbers<4>()).normalized();
    if (const auto value = description.find("scale")) node.scale = value->numbers<3>();
    if (const auto value = description.find("matrix")) {
        node.matrix.affine() = value->numbers<16>().reshaped(4, 4).topRows<3>();
    }
    return node;
}

/// The nodes of the default scene or, in a file with no scenes, those that have no parent.
std::vector<JsonValue> root_nodes(const Document& document) {
    const JsonValue root = document.root();
    const std::vector<JsonValue> scenes = elements(root, "scenes");
    std::vector<JsonValue> roots;
    if (scenes.empty()) {
        roots = elements(root, "nodes");
        std::set<const Json*> children;
        for (const JsonValue& node : roots) {
            for (const JsonValue& child : elements(node, "children"))
                children.insert(&document.item("nodes", child).json());
        }
        std::erase_if(roots, [&](const JsonValue& node) { return children.contains(&node.json()); });
        return roots;
    }
    const auto chosen = root.find("scene");
    for (const JsonValue& index : elements(chosen ? document.item("scenes", *chosen) : scenes[0], "nodes")) {
        roots.push_back(document.item("nodes", index));
    }
    return roots;
}

template <class T>
Animated<T> read_track(Document& document, const JsonValue& sampler) {
    constexpr bool is_rotation = std::is_same_v<T, Quaternion>;
    constexpr int width = is_rotation ? 4 : 3;
    const Accessor times(document, sampler.at("input"), 1, 1);
    const Accessor values(document, sampler.at("output"), width, width);
    Keys<T> keys;
    if (const auto how = sampler.find("interpolation"))
        keys.interpolation = Interpolation(how->choice({"STEP", "LINEAR", "CUBICSPLINE"}));
    const bool cubic = keys.interpolation == Interpolation::cubic;
    if (times.size() == 0 || values.size() != times.size() * (cubic ? 3 : 1)) {
        sampler.fail(fmt::format("has {} values for {} times", values.size(), times.size()));
    }
    const auto value = [&](size_t i) { return T(values.finite_row(i).template head<width>()); };
    for (size_t i = 0; i < times.size(); ++i) {
        const double time = times.finite_row(i)[0];
        if (i > 0 && time < times.finite_row(i - 1)[0])
            times.fail(fmt::format("time {} is earlier than the one before", i));
        // Exporters repeat a time to make a jump.
        keys.times.push_back(i == 0 ? time : std::max(time, std::nextafter(keys.times.back(), HUGE_VAL)));
        keys.values.push_back(value(cubic ? 3 * i + 1 : i));
        if constexpr (is_rotation) keys.values.back().normalize();
        if (!cubic) continue;
        keys.in_tangents.push_back(value(3 * i));
        keys.out_tangents.push_back(value(3 * i + 2));
    }
    // Baked exports key every property, and one that stays put must not cost a refit on each frame.
    const bool still = !cubic && std::ranges::all_of(keys.values, [&](const T& key) { return key == keys.values[0]; });
    return still ? Animated<T>(keys.values[0]) : Animated<T>(std::move(keys));
}

/// All animations play at once, as Blender writes one for each object.
void read_animations(Document& document, const std::map<const Json*, int32_t>& ids) {
    std::set<std::pair<int32_t, std::string>> animated;
    for (const JsonValue& animation : elements(document.root(), "animations")) {
        for (const JsonValue& channel : elements(animation, "channels")) {
            const JsonValue target = channel.at("target");
            const std::string path = target.at("path").text();
            if (path != "translation" && path != "rotation" && path != "scale") {
                const std::string feature = path == "weights" ? "morph targets" : excerpt(path);
                document.context.unsupported(channel.where(), "animation of " + feature, "standing still");
                continue;
            }
            const auto index = target.find("node");
            const auto id = index ? ids.find(&document.item("nodes", *index).json()) : ids.end();
            if (id == ids.end()) continue;
            if (!animated.emplace(id->second, path).second) {
                document.context.note("where several animations move the same node, the first one plays");
                continue;
            }
            const JsonValue sampler = Document::element(animation.find("samplers"), channel.at("sampler"));
            Node& node = document.context.scene.nodes[id->second];
            if (path == "rotation") {
                node.rotation = read_track<Quaternion>(document, sampler);
            } else {
                (path == "scale" ? node.scale : node.translation) = read_track<Vector>(document, sampler);
            }
        }
    }
}

}  // namespace

std::vector<JsonValue> read_nodes(Document& document) {
    std::vector<Node>& nodes = document.context.scene.nodes;
    std::vector<JsonValue> descriptions;
    std::vector<int> depths;
    std::map<const Json*, int32_t> ids;
    const auto add = [&](const JsonValue& description, int32_t parent) {
        if (!ids.emplace(&description.json(), nodes.size()).second)
            description.fail("has two parents, or is its own ancestor");
        depths.push_back(parent == none ? 0 : depths[parent] + 1);
        if (depths.back() > max_depth) description.fail(fmt::format("nodes nest more than {} deep", max_depth));
        nodes.push_back(read_pose(description));
        nodes.back().parent = parent;
        descriptions.push_back(description);
    };
    for (const JsonValue& root : root_nodes(document)) add(root, none);
    for (size_t id = 0; id < descriptions.size(); ++id) {
        for (const JsonValue& child : elements(descriptions[id], "children"))
            add(document.item("nodes", child), int32_t(id));
    }
    read_animations(document, ids);
    return descriptions;
}

std::vector<Transform> read_copies(Document& document, const JsonValue& node) {
    std::vector<Transform> copies;
    const auto instancing = extension(node, "EXT_mesh_gpu_instancing");
    if (!instancing) return {Transform::Identity()};
    const JsonValue attributes = instancing->at("attributes");
    for (const std::string_view name : {"TRANSLATION", "ROTATION", "SCALE"}) {
        const auto index = attributes.find(name);
        if (!index) continue;
        const size_t width = name == "ROTATION" ? 4 : 3;
        const Accessor values(document, *index, width, width);
        if (values.size() > max_instances)
            index->fail(fmt::format("passes the limit of {} placed shapes", max_instances));
        if (copies.empty()) copies.assign(values.size(), Transform::Identity());
        if (values.size() != copies.size())
            index->fail(fmt::format("has {} elements for {} instances", values.size(), copies.size()));
        for (size_t i = 0; i < copies.size(); ++i) {
            const Eigen::Vector4d value = values.finite_row(i);
            if (name == "TRANSLATION") copies[i].translate(value.head<3>());
            if (name == "ROTATION") copies[i].rotate(Quaternion(value).normalized());
            if (name == "SCALE") copies[i].scale(value.head<3>());
        }
    }
    if (copies.empty()) attributes.fail("has no TRANSLATION, ROTATION or SCALE");
    return copies;
}

}  // namespace restir::gltf
