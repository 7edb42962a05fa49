#include "core/import/numbers.h"

#include "core/error.h"
#include "core/import/context.h"

namespace restir {

std::vector<double> parse_numbers(std::string_view text, std::string_view place, std::string_view separators) {
    std::vector<double> numbers;
    for (size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
        const std::string_view word = text.substr(start, text.find_first_of(separators, start) - start);
        const std::optional<double> number = to_number(word);
        if (!number) throw InputError("{}: '{}' is not a finite number", place, excerpt(word));
        numbers.push_back(*number);
        start = text.find_first_not_of(separators, start + word.size());
    }
    return numbers;
}

}  // namespace restir
