#include "core/import/obj/statements.h"

namespace restir::obj {

Statements::Statements(const std::filesystem::path& file) : file_(file.string()), stream_(file, std::ios::binary) {
    if (!stream_) throw InputError("{}: cannot be read: {}", file_, std::generic_category().message(errno));
}

/// A line ends in LF, CR LF or CR.
bool Statements::next_line(std::string_view& line) {
    if (unread_.empty()) {
        if (!std::getline(stream_, buffer_)) {
            if (stream_.bad()) throw InputError("{}: cannot be read", file_);
            return false;
        }
        unread_ = line_ == 0 ? without_bom(buffer_) : buffer_;
    }
    ++line_;
    line = unread_.substr(0, unread_.find('\r'));
    unread_.remove_prefix(std::min(unread_.size(), line.size() + 1));
    return true;
}

std::string_view Statements::next() {
    while (next_line(rest_)) {
        if (line_ == 1 && rest_.contains('\0')) {
            throw InputError("{}: is not UTF-8 text", file_);
        }
        if (peek().empty()) continue;
        if (rest_.ends_with('\\')) {
            joined_ = rest_;
            while (joined_.ends_with('\\')) {
                joined_.back() = ' ';
                if (next_line(rest_)) joined_ += rest_;
            }
            rest_ = joined_;
        }
        if (const std::string_view keyword = word(); !keyword.empty()) return keyword;
    }
    return {};
}

float Statements::number(std::string_view text) const {
    if (const std::optional<double> value = to_number(text)) return float(*value);
    if (text.empty()) throw InputError("{}: a number is missing", place());
    throw InputError("{}: '{}' is not a finite number", place(), excerpt(text));
}

std::string Statements::name() {
    peek();
    rest_ = rest_.substr(0, rest_.find(" # "));
    while (!rest_.empty() && is_blank(rest_.back())) rest_.remove_suffix(1);
    if (rest_.size() > 1 && rest_.starts_with('"') && rest_.ends_with('"')) rest_ = rest_.substr(1, rest_.size() - 2);
    return std::string(std::exchange(rest_, {}));
}

}  // namespace restir::obj
