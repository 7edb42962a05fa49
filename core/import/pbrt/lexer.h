#pragma once

#include "core/import/context.h"

namespace restir::pbrt {

struct Place {
    std::shared_ptr<const std::string> file;
    size_t line = 0;

    std::string text() const { return fmt::format("{}:{}", *file, line); }
    [[noreturn]] void fail(std::string_view cause) const { throw InputError("{}: {}", text(), cause); }
};

/// Splits one file into words, quoted strings and brackets.
class Lexer {
public:
    explicit Lexer(const std::filesystem::path& file);

    /// The first character of the next token, or 0 at the end.
    char peek();
    /// Where the last token, or the one peeked at, stands.
    const Place& place() const { return place_; }

    bool accept(char bracket);
    std::string_view word();
    std::string quoted();
    double number();

private:
    const std::string text_;
    size_t at_;
    Place place_;
};

}  // namespace restir::pbrt
