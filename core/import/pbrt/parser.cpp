// pbrt-v4's directives, and the state that they change.
#include "core/import/pbrt/transforms.h"
#include "core/import/pbrt/view.h"
#include "core/import/pbrt/world.h"

namespace restir {
namespace {

using namespace pbrt;

/// What AttributeBegin saves.
struct State {
    Transforms transforms;
    Appearance appearance;
    std::map<std::string, std::shared_ptr<const Statement>> attributes;  ///< by target
};

struct Block {
    State saved;
    Place opened;
    bool is_object = false;
};

class Parser {
public:
    Parser(ImportContext& context, const std::filesystem::path& folder)
        : source_{context, folder},
          view_(source_),
          textures_(source_),
          materials_(source_, textures_),
          world_(source_, textures_, materials_) {}

    void read(const std::filesystem::path& file) {
        Lexer lexer(file);
        Lexer* const outer = std::exchange(lexer_, &lexer);
        open_files_.push_back(file.string());
        while (lexer.peek() != 0) {
            place_ = lexer.place();
            directive_ = lexer.word();
            if (!state_.transforms.apply(directive_, lexer)) dispatch();
        }
        open_files_.pop_back();
        lexer_ = outer;
    }

    void finish(const std::filesystem::path& file) {
        if (!in_world_) throw InputError("{}: has no WorldBegin", file.string());
        if (!blocks_.empty()) blocks_.back().opened.fail("this block is never closed");
        view_.finish();
        source_.context.scene.camera.medium = materials_.medium(camera_medium_.name, camera_medium_.place);
        world_.finish();
        textures_.finish();
    }

private:
    enum class Section : uint8_t { options, world, any };

    struct Directive {
        Section section;
        void (*run)(Parser&);
    };

    void dispatch() {
        using enum Section;
        static const std::map<std::string, Directive, std::less<>> directives = {
            {"Include", {any, [](Parser& p) { p.include(); }}},
            {"Import", {world, [](Parser& p) { p.import_file(); }}},
            {"Option", {any, [](Parser& p) { p.configure(&View::read_option, {"Option", p.place_, *p.lexer_}); }}},
            {"Film", {options, [](Parser& p) { p.configure(&View::read_film, p.statement()); }}},
            {"PixelFilter", {options, [](Parser& p) { p.configure(&View::read_filter, p.statement()); }}},
            {"Sampler", {options, [](Parser& p) { p.configure(&View::read_sampler, p.statement()); }}},
            {"Integrator", {options, [](Parser& p) { p.configure(&View::read_integrator, p.statement()); }}},
            {"Accelerator", {options, [](Parser& p) { p.statement(); }}},
            {"Camera", {options, [](Parser& p) { p.camera(); }}},
            {"TransformTimes", {options, [](Parser& p) { p.transform_times(); }}},
            {"ColorSpace", {any, [](Parser& p) { p.color_space(); }}},
            {"CoordinateSystem", {any, [](Parser& p) { p.systems_[p.lexer_->quoted()] = p.state_.transforms; }}},
            {"CoordSysTransform", {any, [](Parser& p) { p.restore_system(); }}},
            {"WorldBegin", {options, [](Parser& p) { p.begin_world(); }}},
            {"WorldEnd",
             {world,
              [](Parser& p) { p.place_.fail("WorldEnd is pbrt-v3 syntax; convert the file with pbrt --upgrade"); }}},
            {"AttributeBegin", {world, [](Parser& p) { p.begin_block(false); }}},
            {"AttributeEnd", {world, [](Parser& p) { p.end_block(false); }}},
            {"TransformBegin", {world, [](Parser& p) { p.begin_block(false); }}},
            {"TransformEnd", {world, [](Parser& p) { p.end_block(false); }}},
            {"ObjectBegin", {world, [](Parser& p) { p.begin_block(true); }}},
            {"ObjectEnd", {world, [](Parser& p) { p.end_block(true); }}},
            {"ObjectInstance", {world, [](Parser& p) { p.world_.add_instance(p.reference(), p.transform()); }}},
            {"Attribute", {any, [](Parser& p) { p.attribute(); }}},
            {"ReverseOrientation", {world, [](Parser& p) { p.state_.appearance.reversed ^= true; }}},
            {"Texture", {world, [](Parser& p) { p.texture(); }}},
            {"Material", {world, [](Parser& p) { p.material(); }}},
            {"MakeNamedMaterial", {world, [](Parser& p) { p.define(&Materials::define, "material"); }}},
            {"NamedMaterial", {world, [](Parser& p) { p.state_.appearance.material = p.reference(); }}},
            {"MakeNamedMedium", {any, [](Parser& p) { p.define(&Materials::define_medium, "medium"); }}},
            {"MediumInterface", {any, [](Parser& p) { p.medium_interface(); }}},
            {"LightSource", {world, [](Parser& p) { p.light(); }}},
            {"AreaLightSource", {world, [](Parser& p) { p.area_light(); }}},
            {"Shape", {world, [](Parser& p) { p.shape(); }}},
        };
        const auto found = directives.find(directive_);
        if (found == directives.end()) {
            std::vector<std::string> names = names_in(directives);
            names.insert(names.end(), Transforms::directives.begin(), Transforms::directives.end());
            place_.fail(unknown_name("directive", directive_, names));
        }
        if (found->second.section == (in_world_ ? options : world)) {
            place_.fail(fmt::format("{} must come {} WorldBegin", directive_, in_world_ ? "before" : "after"));
        }
        found->second.run(*this);
    }

    Reference reference() { return {lexer_->quoted(), place_}; }

    /// Reads a kind and its parameters, and adds the `Attribute`s in force for `target`.
    Statement statement(const std::string& target = {}) {
        Statement result(lexer_->quoted(), place_, *lexer_);
        if (const auto found = state_.attributes.find(target); found != state_.attributes.end())
            result.inherit(*found->second);
        return result;
    }

    const Transform& transform() const {
        if (state_.transforms.moves()) source_.unsupported(place_, "motion blur", "the pose when the shutter opens");
        return state_.transforms.start;
    }

    void include() {
        const std::filesystem::path file = source_.context.find_file(lexer_->quoted(), source_.folder, place_.text());
        // A cycle through another name for a file comes back to the same name on its next turn.
        if (std::ranges::count(open_files_, file.string()) > 0)
            place_.fail(fmt::format("'{}' includes itself", file.string()));
        if (open_files_.size() > max_include_depth)
            place_.fail(fmt::format("includes nest more than {} deep", max_include_depth));
        if (++includes_ > max_includes) place_.fail(fmt::format("passes the limit of {} includes", max_includes));
        read(file);
    }

    void import_file() {
        const State saved = state_;
        include();
        state_ = saved;
    }

    void configure(void (View::*reader)(Statement&), Statement given) { (view_.*reader)(given); }

    void camera() {
        Transforms& system = systems_["camera"];
        system.start = system.end = transform().inverse();
        if (!system.start.matrix().allFinite()) place_.fail("the camera's transform is singular");
        view_.read_camera(statement(), system.start);
        camera_medium_ = state_.appearance.outside;
    }

    void transform_times() {
        lexer_->number();
        lexer_->number();
    }

    void color_space() {
        const Statement given = statement();
        given.check_kind("colour space", {"srgb", "rec2020", "aces2065-1", "dci-p3"});
        if (given.kind != "srgb") source_.unsupported(place_, given.kind + " colour space", "sRGB");
    }

    void restore_system() {
        const std::string name = lexer_->quoted();
        const auto found = systems_.find(name);
        if (found == systems_.end()) place_.fail(unknown_name("coordinate system", name, names_in(systems_)));
        state_.transforms.start = found->second.start;
        state_.transforms.end = found->second.end;
    }

    void begin_world() {
        in_world_ = true;
        systems_["world"] = state_.transforms = {};
    }

    void begin_block(bool is_object) {
        if (blocks_.size() == max_nesting) place_.fail(fmt::format("blocks nest more than {} deep", max_nesting));
        blocks_.push_back({state_, place_, is_object});
        if (is_object) world_.begin_object(reference());
    }

    void end_block(bool is_object) {
        if (blocks_.empty()) place_.fail(fmt::format("{} has no block to close", directive_));
        if (blocks_.back().is_object != is_object) {
            place_.fail(
                fmt::format("{} cannot close the block opened at {}", directive_, blocks_.back().opened.text()));
        }
        if (is_object) world_.end_object();
        state_ = std::move(blocks_.back().saved);
        blocks_.pop_back();
    }

    void attribute() {
        Statement given = statement();
        given.check_kind("attribute target", {"shape", "light", "material", "medium", "texture"});
        std::shared_ptr<const Statement>& current = state_.attributes[given.kind];
        if (current) given.inherit(*current);
        current = std::make_shared<const Statement>(std::move(given));
    }

    void texture() {
        const std::string name = lexer_->quoted();
        const std::string type = lexer_->quoted();
        textures_.define(name, type, statement("texture"));
    }

    void material() { state_.appearance.material = {materials_.define_unnamed(statement("material")), place_}; }

    /// A named material or medium: its name stands where others have their kind, and its kind is a parameter.
    void define(void (Materials::*definer)(const std::string&, Statement), const std::string& target) {
        Statement given = statement(target);
        const std::string name = std::exchange(given.kind, given.require("type", "string").sized(1).strings[0]);
        (materials_.*definer)(name, std::move(given));
    }

    void medium_interface() {
        Appearance& appearance = state_.appearance;
        appearance.inside = reference();
        appearance.outside = lexer_->peek() == '"' ? reference() : appearance.inside;
    }

    void light() {
        Statement given = statement("light");
        add_light(source_, textures_, given, transform());
    }

    void area_light() {
        Statement given = statement("light");
        state_.appearance.area_light = std::make_shared<const AreaLight>(source_, textures_, given);
    }

    void shape() {
        Statement given = statement("shape");
        world_.add_shape(given, transform(), state_.appearance);
    }

    const Source source_;
    View view_;
    Textures textures_;
    Materials materials_;
    World world_;

    Lexer* lexer_ = nullptr;
    std::string directive_;
    Place place_;
    std::vector<std::string> open_files_;
    size_t includes_ = 0;

    State state_;
    std::vector<Block> blocks_;
    std::map<std::string, Transforms> systems_;
    Reference camera_medium_;
    bool in_world_ = false;
};

}  // namespace

void import_pbrt(const std::filesystem::path& file, ImportContext& context) {
    Parser parser(context, file.parent_path());
    parser.read(file);
    parser.finish(file);
}

}  // namespace restir
