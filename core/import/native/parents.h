// The `parent` key of objects, lights and the camera.
#pragma once

#include <unordered_map>

#include "core/import/json_reader.h"

namespace restir::native {

/// Finds nodes and instances by name, in constant time after the first look.
class Parents {
public:
    explicit Parents(Scene& scene) : scene_(scene) {}

    /// The node that `value` names: a name, a node's index, or null for the world. A node is added for an instance
    /// that has none of its own.
    int32_t find(const JsonValue& value);

private:
    Scene& scene_;
    std::unordered_multimap<std::string, int32_t> nodes_, instances_;
    size_t nodes_seen_ = 0, instances_seen_ = 0;
};

/// What `Parents::find` takes for `node`: its name if that is unique, else its index.
Json parent_to_json(const Scene& scene, int32_t node);

}  // namespace restir::native
