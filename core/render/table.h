#pragma once

#include <string>
#include <type_traits>
#include <vector>

namespace restir {

/// Records of numbers, one for each pixel, top row first; or several such layers, one after another.
struct PixelTable {
    struct Field {
        std::string name;
        int count;
        bool is_integer;
    };

    int width = 0, height = 0;
    std::vector<Field> fields;
    std::vector<double> values;  ///< record after record

    /// Adds a field to the record being written. The first record declares the fields, and the others repeat them.
    template <class... Numbers>
    void put(const char* name, Numbers... numbers) {
        is_declared_ = is_declared_ || (!fields.empty() && fields.front().name == name);
        if (!is_declared_) fields.push_back({name, sizeof...(numbers), (std::is_integral_v<Numbers> && ...)});
        values.insert(values.end(), {double(numbers)...});
    }

private:
    bool is_declared_ = false;
};

}  // namespace restir
