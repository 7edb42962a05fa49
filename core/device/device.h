// A device offers launch, memory and ray queries, and nothing else.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/scene/view.h"

namespace restir {

/// Host geometry for a device to build its hierarchies from. The arrays outlive the hierarchies.
struct GeometryInput {
    struct Mesh {
        std::span<const Vec3> positions;  ///< followed by at least 4 readable bytes
        std::span<const Triangle> triangles;
    };
    /// An instance: of `meshes[mesh]`, or an analytic shape if `mesh` is `none`.
    struct Object {
        int32_t instance;
        int32_t mesh;
        RayMask mask;
        Box own_bounds;
        Affine to_world;  ///< at time 0
    };

    std::vector<Mesh> meshes;
    std::vector<Object> flat;    ///< still; their meshes are in world space
    std::vector<Object> placed;  ///< reached through their placements
};

/// The hierarchy over the placed objects, for one scene view.
class TopLevel {
public:
    virtual ~TopLevel() = default;
    /// Follows the placements of `scene`. `moved` lists, on the host, the placed objects that moved, and where to.
    virtual BvhHandles refit(const SceneView& scene, std::span<const std::pair<uint32_t, Affine>> moved) = 0;
};

/// The hierarchies that all views of a scene share.
class Geometry {
public:
    virtual ~Geometry() = default;
    virtual std::unique_ptr<TopLevel> make_top_level() = 0;
};

class Device {
public:
    virtual ~Device() = default;

    /// "cpu" or "cuda:N".
    virtual std::string name() const = 0;
    /// The processor's own name.
    virtual std::string description() const = 0;
    virtual bool is_host() const = 0;
    virtual int threads() const = 0;
    /// Runs host work so that its parallel loops keep to `threads`.
    virtual void run_on_host(const std::function<void()>& work) = 0;

    /// Aligned to 64 bytes.
    virtual void* allocate(size_t bytes) = 0;
    virtual void release(void* memory, size_t bytes) = 0;
    /// Copies in either direction, after earlier passes. The host's side is free when it returns.
    virtual void copy(void* to, const void* from, size_t bytes) = 0;
    virtual void clear(void* memory, size_t bytes) = 0;
    /// The CPU counts the whole process, and a GPU its own allocations.
    virtual size_t peak_bytes() const = 0;
    /// The most that further allocations can hope for: the memory that the process may use, or what is free on a GPU.
    virtual size_t room_bytes() const = 0;

    virtual std::unique_ptr<Geometry> build(GeometryInput input) = 0;

    struct Usage {
        uint64_t rays = 0;
        std::map<std::string, double> pass_seconds;
    };
    virtual void synchronize() = 0;
    /// What the passes since the last call have used. It synchronises.
    virtual Usage take_usage() = 0;
};

/// `name` is "cpu", "cuda" or "cuda:N". Throws InputError, saying why, if it cannot be used.
std::shared_ptr<Device> open_device(const std::string& name, int threads);

}  // namespace restir
