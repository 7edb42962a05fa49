#pragma once

#include <string>
#include <vector>

#include "core/image/image.h"
#include "core/json.h"
#include "core/render/table.h"

namespace restir {

class Archive;
class Device;
struct FrameState;

/// What an integrator's image converges to. Only like can be compared with like.
enum class Integrand : uint8_t {
    direct,          ///< emission and one bounce, as `all` with max_bounces ≤ 1
    all,             ///< every path of up to max_bounces bounces
    point_caustics,  ///< those, and the caustics of lights that no ray can hit
    time_of_flight,  ///< the paths of `all`, weighted by their optical length as the settings say
};

inline const char* integrand_name(Integrand integrand) {
    constexpr const char* names[] = {"direct", "all", "point_caustics", "time_of_flight"};
    return names[size_t(integrand)];
}

/// A constructor reads its settings and does nothing else. Device memory is taken in the first frame.
class Integrator {
public:
    virtual ~Integrator() = default;

    virtual Integrand integrand() const = 0;
    /// Whether these settings converge to something other than the integrand.
    virtual bool biased() const { return false; }

    /// The bins of each pixel, if it renders a histogram.
    virtual Bins bins() const { return {}; }
    /// The device memory that it takes for the bins of this many pixels, beside the film.
    virtual size_t histogram_bytes(size_t /*pixels*/) const { return 0; }
    /// Why this frame is sure to be black, or nothing. It has no film.
    virtual std::string why_black(Device& /*device*/, const FrameState& /*frame*/) { return {}; }

    /// Adds one estimate to each pixel of `frame.film`.
    virtual void render(Device& device, const FrameState& frame) = 0;

    /// Passes all that one frame leaves to the next through a checkpoint. Before it is restored, the integrator has
    /// rendered a frame of the same scene time, so what derives from the scene and the settings alone is in place.
    virtual void persist(Archive& /*archive*/) {}

    virtual std::vector<std::string> counter_names() const { return {}; }
    /// What it adds to the counters in the statistics, about the last frame.
    virtual Json statistics() const { return Json::object(); }
    virtual std::vector<std::string> aov_names() const { return {}; }
    /// One of `aov_names`, for the last frame.
    virtual Image aov(const std::string& /*name*/) const { return {}; }
    /// Its reservoirs after the last frame. Without any, the table has no fields.
    virtual PixelTable reservoirs() const { return {}; }

    /// Set by the registry: the name, and every setting with its resolved value under dotted keys.
    std::string name;
    Json settings;
};

}  // namespace restir
