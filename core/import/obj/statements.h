#pragma once

#include <fstream>

#include "core/import/context.h"
#include "core/import/numbers.h"

namespace restir::obj {

/// The statements of an OBJ or MTL file, one at a time, so that a large file is never in memory as a whole.
class Statements {
public:
    explicit Statements(const std::filesystem::path& file);

    /// Moves to the next statement and returns its keyword. Empty at the end of the file.
    std::string_view next();

    /// The next word, left in place. Empty at the end of the statement, or at a comment.
    std::string_view peek() {
        while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
        if (rest_.starts_with('#')) return {};
        size_t size = 0;
        while (size < rest_.size() && !is_blank(rest_[size])) ++size;
        return rest_.substr(0, size);
    }
    std::string_view word() {
        const std::string_view found = peek();
        rest_.remove_prefix(found.size());
        return found;
    }
    float number() { return number(word()); }
    float number_or(float absent) {
        const std::string_view found = word();
        return found.empty() ? absent : number(found);
    }
    /// All that is left of the statement, as one name that may hold spaces.
    std::string name();

    std::string place() const { return fmt::format("{}:{}", file_, line_); }

private:
    static bool is_blank(char c) { return uint8_t(c) <= ' '; }
    float number(std::string_view text) const;
    bool next_line(std::string_view& line);

    std::string file_;
    std::ifstream stream_;
    size_t line_ = 0;
    std::string buffer_, joined_;
    std::string_view unread_, rest_;
};

}  // namespace restir::obj
