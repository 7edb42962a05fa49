#pragma once

#include <cstring>
#include <stdexcept>

#include "core/device/buffer.h"

namespace restir {

/// State on its way into a checkpoint, or out of one. One function lists an object's state for both directions.
class Archive {
public:
    /// It saves, at the end of `bytes`.
    Archive(Device& device, std::string& bytes) : device_(device), saved_(&bytes) {}
    /// It restores.
    Archive(Device& device, std::string_view bytes) : device_(device), unread_(bytes) {}

    bool restores() const { return saved_ == nullptr; }

    template <class... Parts>
    void pass(Parts&... parts) {
        (pass_one(parts), ...);
    }

private:
    template <class T>
        requires std::is_trivially_copyable_v<T>
    void pass_one(T& value) {
        pass_bytes(&value, sizeof(T), std::memcpy);
    }

    void pass_one(std::string& text) {
        text.resize(passed(text.size()));
        pass_bytes(text.data(), text.size(), std::memcpy);
    }

    template <class T>
    void pass_one(Buffer<T>& buffer) {
        buffer.ensure(device_, passed(buffer.size()));
        pass_bytes(buffer.data(), buffer.bytes(), std::bind_front(&Device::copy, &device_));
    }

    template <class T>
    void pass_one(std::map<std::string, T>& map) {
        std::vector<std::pair<std::string, T>> entries(map.begin(), map.end());
        entries.resize(passed(entries.size()));
        for (auto& [key, value] : entries) pass(key, value);
        map = {entries.begin(), entries.end()};
    }

    size_t passed(size_t count) {
        pass_one(count);
        return count;
    }

    template <class Copy>
    void pass_bytes(void* memory, size_t size, const Copy& copy) {
        if (size == 0) return;
        if (restores()) {
            if (size > unread_.size()) throw std::logic_error("more is restored than was saved");
            copy(memory, &unread_.front(), size);
            unread_.remove_prefix(size);
        } else {
            saved_->resize(saved_->size() + size);
            copy(saved_->data() + saved_->size() - size, memory, size);
        }
    }

    Device& device_;
    std::string* saved_ = nullptr;
    std::string_view unread_;
};

}  // namespace restir
