#pragma once

#include <utility>

#include "core/device/device.h"

namespace restir {

/// An array in a device's memory. The device must outlive it.
template <class T>
class Buffer {
public:
    Buffer() = default;
    /// Zero-filled.
    Buffer(Device& device, size_t size) : Buffer(device, size, nullptr) { clear(); }
    Buffer(Device& device, std::span<const T> values) : Buffer(device, values.size(), nullptr) { upload(values); }
    Buffer(Buffer&& other) noexcept { swap(other); }
    Buffer& operator=(Buffer&& other) noexcept {
        swap(other);
        return *this;
    }
    ~Buffer() {
        if (data_ != nullptr) device_->release(data_, size_ * sizeof(T));
    }

    /// Null if it is empty.
    T* data() const { return data_; }
    size_t size() const { return size_; }
    size_t bytes() const { return size_ * sizeof(T); }

    /// Gives it this size, zero-filled, unless it has that size already.
    void ensure(Device& device, size_t size) {
        if (size != size_) *this = Buffer(device, size);
    }
    /// Gives it at least this size. Its contents are then undefined.
    void reserve(Device& device, size_t size) {
        if (size > size_) *this = Buffer(device, size, nullptr);
    }
    /// The same, with room to spare, for a size that changes from frame to frame.
    void grow(Device& device, size_t size) {
        if (size > size_) reserve(device, size + size / 2);
    }
    void clear() {
        if (size_ > 0) device_->clear(data_, size_ * sizeof(T));
    }
    void upload(std::span<const T> values, size_t first = 0) {
        if (!values.empty()) device_->copy(data_ + first, values.data(), values.size_bytes());
    }
    std::vector<T> download() const {
        std::vector<T> values(size_);
        if (size_ > 0) device_->copy(values.data(), data_, size_ * sizeof(T));
        return values;
    }

private:
    Buffer(Device& device, size_t size, std::nullptr_t /*unfilled*/)
        : device_(&device),
          data_(size > 0 ? static_cast<T*>(device.allocate(size * sizeof(T))) : nullptr),
          size_(size) {}

    void swap(Buffer& other) noexcept {
        std::swap(device_, other.device_);
        std::swap(data_, other.data_);
        std::swap(size_, other.size_);
    }

    Device* device_ = nullptr;
    T* data_ = nullptr;
    size_t size_ = 0;
};

/// Read-only arrays that live as long as the store does.
class ArrayStore {
public:
    explicit ArrayStore(Device& device) : device_(&device) {}

    template <class T>
    const T* copy(const std::vector<T>& values) {
        const auto bytes = std::as_bytes(std::span(values));
        return reinterpret_cast<const T*>(buffers_.emplace_back(*device_, bytes).data());
    }

    /// The host reads `values` where they are, so they must outlive the store.
    template <class T>
    const T* share(const std::vector<T>& values) {
        return values.empty() ? nullptr : device_->is_host() ? values.data() : copy(values);
    }

private:
    Device* device_;
    std::vector<Buffer<std::byte>> buffers_;
};

}  // namespace restir
