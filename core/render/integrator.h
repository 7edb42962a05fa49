#pragma once

#include <string>
#include <vector>

#include "core/image/image.h"
#include "core/json.h"

namespace restir {

class Device;
struct FrameState;

/// What an integrator's image converges to. Only like can be compared with like.
enum class Integrand : uint8_t {
    direct,  ///< emission and one bounce, as `all` with max_bounces ≤ 1
    all,     ///< every path of up to max_bounces bounces
};

inline const char* integrand_name(Integrand integrand) { return integrand == Integrand::direct ? "direct" : "all"; }

/// A constructor reads its settings and does nothing else. Device memory is taken in the first frame.
class Integrator {
public:
    virtual ~Integrator() = default;

    virtual Integrand integrand() const = 0;
    /// Whether these settings converge to something other than the integrand.
    virtual bool biased() const { return false; }

    /// Adds one estimate to each pixel of `frame.film`.
    virtual void render(Device& device, const FrameState& frame) = 0;

    virtual std::vector<std::string> counter_names() const { return {}; }
    /// What it adds to the counters in the statistics, about the last frame.
    virtual Json statistics() const { return Json::object(); }
    virtual std::vector<std::string> aov_names() const { return {}; }
    /// One of `aov_names`, for the last frame.
    virtual Image aov(const std::string& /*name*/) const { return {}; }

    /// Set by the registry: the name, and every setting with its resolved value under dotted keys.
    std::string name;
    Json settings;
};

}  // namespace restir
