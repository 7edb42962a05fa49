#pragma once

#include "core/import/pbrt/lexer.h"

namespace restir::pbrt {

/// One `"type name" [values]`.
struct Parameter {
    std::string type, name;
    Place place;
    std::vector<float> reals;
    std::vector<int32_t> integers;  ///< booleans too
    std::vector<std::string> strings;

    [[noreturn]] void fail(std::string_view cause) const;
    /// Fails unless it has `count` values.
    const Parameter& sized(size_t count) const;
};

/// How a spectrum becomes a colour.
enum class Role : uint8_t {
    reflectance,  ///< at most 1
    unbounded,    ///< such as an index of refraction
    light,        ///< a spectrum other than `rgb` is scaled to luminance 1
};

/// A directive's kind (as in `Shape "sphere"`) and parameters. The valid names are those that its reader asks for.
class Statement {
public:
    /// Reads parameters for as long as `lexer` has any.
    Statement(std::string statement_kind, Place statement_place, Lexer& lexer);

    std::string kind;
    Place place;

    /// Takes on the parameters of an `Attribute` directive, where it has none of the same name.
    void inherit(const Statement& defaults);

    /// The parameter `name`, which must have one of `types`, or null.
    const Parameter* find(std::string_view name, std::initializer_list<std::string_view> types);
    const Parameter& require(std::string_view name, std::string_view type);
    float real(std::string_view name, float fallback, float low = -far_away, float high = far_away);
    float positive(std::string_view name, float fallback);
    int integer(std::string_view name, int fallback, int low, int high = INT_MAX);
    bool boolean(std::string_view name, bool fallback);
    std::string text(std::string_view name, std::string fallback = {});
    /// One of `names`, of which the first is the default.
    std::string choice(std::string_view name, const std::vector<std::string>& names);
    Vector point(std::string_view name, const Vector& fallback);

    /// Accepts parameters that have no bearing on the converged image.
    void ignore(std::initializer_list<std::string_view> names);
    /// Refuses any parameter that nothing asked for.
    void finish() const;
    /// Refuses a kind that is not among `kinds`.
    void check_kind(std::string_view what, const std::vector<std::string>& kinds) const;

private:
    std::vector<Parameter> own_, inherited_;
    std::vector<std::string> asked_;
};

/// The import, and the folder of the main file, to which every path is relative.
struct Source {
    ImportContext& context;
    std::filesystem::path folder;

    std::filesystem::path file(const Parameter& name) const;
    /// The colour of an `rgb`, `spectrum` or `blackbody` parameter.
    Rgb color(const Parameter& parameter, Role role) const;
    Rgb color(Statement& statement, std::string_view name, float fallback, Role role) const;
    void unsupported(const Place& place, std::string_view feature, std::string_view substitute) const {
        context.unsupported(place.text(), feature, substitute);
    }
};

/// Named statements. A file may use a name before it defines it, so they are read when the whole file has been.
template <class Value>
class Named {
public:
    explicit Named(std::string what) : what_(std::move(what)) {}

    void define(const std::string& name, Statement statement) {
        const auto [entry, is_new] = entries_.try_emplace(name, statement);
        if (is_new) return;
        statement.place.fail(fmt::format("{} '{}' is already defined at {}", what_, excerpt(name),
                                         entry->second.statement.place.text()));
    }

    /// The result of `read` on the statement called `name`, computed once.
    template <class Read>
    Value get(const std::string& name, const Place& user, Read read) {
        const auto found = entries_.find(name);
        if (found == entries_.end()) user.fail(unknown_name(what_, name, names_in(entries_)));
        Entry& entry = found->second;
        if (entry.value) return *entry.value;
        if (std::exchange(entry.started, true))
            user.fail(fmt::format("{} '{}' refers to itself", what_, excerpt(name)));
        if (++depth_ > max_nesting) user.fail(fmt::format("{}s nest more than {} deep", what_, max_nesting));
        const Value value = read(entry.statement);
        --depth_;
        entry.value = value;
        return value;
    }

private:
    struct Entry {
        explicit Entry(Statement definition) : statement(std::move(definition)) {}
        Statement statement;
        std::optional<Value> value;
        bool started = false;
    };
    std::string what_;
    std::map<std::string, Entry> entries_;
    int depth_ = 0;
};

}  // namespace restir::pbrt
