#include "core/import/pbrt/lexer.h"

#include "core/import/numbers.h"

namespace restir::pbrt {
namespace {

bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }
bool ends_word(char c) { return is_space(c) || c == '"' || c == '[' || c == ']' || c == '#'; }

}  // namespace

Lexer::Lexer(const std::filesystem::path& file)
    : text_(read_file(file)),
      at_(text_.size() - without_bom(text_).size()),
      place_{std::make_shared<const std::string>(file.string()), 1} {
    if (text_.contains('\0')) throw InputError("{}: is not UTF-8 text", file.string());
}

char Lexer::peek() {
    for (bool in_comment = false; at_ < text_.size(); ++at_) {
        const char c = text_[at_];
        if (c == '\n') ++place_.line;
        in_comment = c == '#' || (in_comment && c != '\n' && c != '\r');
        if (!in_comment && !is_space(c)) return c;
    }
    return 0;
}

bool Lexer::accept(char bracket) {
    if (peek() != bracket) return false;
    ++at_;
    return true;
}

std::string_view Lexer::word() {
    if (peek() == 0) place_.fail("the file ends in the middle of a statement");
    const size_t start = at_++;
    while (at_ < text_.size() && !ends_word(text_[at_])) ++at_;
    return std::string_view(text_).substr(start, at_ - start);
}

std::string Lexer::quoted() {
    if (!accept('"')) place_.fail(fmt::format("expected a quoted string, found '{}'", excerpt(word())));
    std::string result;
    for (; text_[at_] != '"'; ++at_) {
        if (at_ == text_.size() || text_[at_] == '\n') place_.fail("a string is not closed on its line");
        // Any other backslash is kept: "textures\new.png" is a Windows path, not a line break.
        if (text_[at_] == '\\' && (text_[at_ + 1] == '\\' || text_[at_ + 1] == '"' || text_[at_ + 1] == '\'')) ++at_;
        result += text_[at_];
    }
    ++at_;
    return result;
}

double Lexer::number() {
    const std::string_view token = word();
    const std::optional<double> value = to_number(token);
    if (!value) place_.fail(fmt::format("expected a finite number, found '{}'", excerpt(token)));
    return *value;
}

}  // namespace restir::pbrt
