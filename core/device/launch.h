#pragma once

#include "core/device/buffer.h"

#include "core/device/pass.h"

namespace restir {

/// Runs `pass` over `grid`, after earlier passes. Its time is charged to `name`, a string literal.
/// RESTIR_DEFINE_PASS defines it, in a .kernel.cpp file.
template <class Pass>
void launch(Device& device, const char* name, Grid grid, const Pass& pass);

/// The memory of a Queue.
template <class T>
class QueueBuffer {
public:
    /// An empty queue with room for `capacity` items.
    Queue<T> start(Device& device, uint32_t capacity) {
        items_.reserve(device, capacity);
        length_.ensure(device, 1);
        length_.clear();
        return {items_.data(), length_.data(), capacity};
    }

    /// It waits for the passes that fill the queue.
    uint32_t length() const { return uint32_t(length_.download().front()); }
    size_t bytes() const { return items_.bytes(); }

private:
    Buffer<T> items_;
    Buffer<uint64_t> length_;
};

}  // namespace restir
