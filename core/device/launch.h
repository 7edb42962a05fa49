#pragma once

#include "core/device/buffer.h"
#include "core/device/cuda/open.h"
#include "core/device/pass.h"

namespace restir {

// Defined by RESTIR_DEFINE_PASS, in a .kernel.cpp file.
template <class Pass>
void launch_on_cpu(Device& device, const char* name, Grid grid, const Pass& pass);
template <class Pass>
void launch_on_cuda(Device& device, const char* name, Grid grid, const Pass& pass);

/// Runs `pass` over `grid`, after earlier passes. Its time is charged to `name`, a string literal.
template <class Pass>
void launch(Device& device, const char* name, Grid grid, const Pass& pass) {
    if (grid.width == 0 || grid.height == 0) return;
    if (device.is_host()) {
        launch_on_cpu(device, name, grid, pass);
    } else if constexpr (has_cuda) {
        launch_on_cuda(device, name, grid, pass);
    }
}

/// The memory of a Queue.
template <class T>
class QueueBuffer {
public:
    /// An empty queue with room for `capacity` items.
    Queue<T> start(Device& device, uint32_t capacity) {
        items_.ensure(device, capacity);
        length_.ensure(device, 1);
        length_.clear();
        return {items_.data(), length_.data(), capacity};
    }

private:
    Buffer<T> items_;
    Buffer<uint64_t> length_;
};

}  // namespace restir
