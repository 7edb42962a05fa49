#include "core/import/json_reader.h"
#include "tests/import/scratch_folder.h"

using namespace restir;
using namespace restir::scratch;

TEST_CASE("a path's slashes and letter case may be wrong where only one file matches") {
    const Folder folder;
    const auto wood = folder.write("Textures é/Wood.PNG", "");
    ImportContext context({});
    CHECK(context.find_file("textures é\\wood.png", folder.path, "here") == wood);
    CHECK(context.find_file("./Textures é/Wood.PNG", folder.path, "here") == wood);
    CHECK(context.scene.files == std::vector{wood});
    folder.write("Textures é/WOOD.png", "");
    check_error([&] { context.find_file("Textures é/wood.png", folder.path, "here"); }, "could be");
    check_error([&] { context.find_file("stone\n.png", folder.path, "a:3"); }, "a:3: there is no file");
}

TEST_CASE("meshes are read once, and the first faulty one is reported") {
    ImportContext context({});
    int reads = 0;
    const auto count = [&] {
        ++reads;
        return Mesh{};
    };
    CHECK(context.add_mesh("same", count) == 0);
    CHECK(context.add_mesh("same", count) == 0);
    context.add_mesh("first.ply", [] { return Mesh{.positions = {{0, NAN, 0}}}; });
    for (int i = 0; i < 50; ++i) context.add_mesh({}, [] { return Mesh{.triangles = {{0, 1, 2}}}; });
    check_error([&] { context.finish(); }, "first.ply: the position of vertex 0 is not finite");
    CHECK(reads == 1);
}

TEST_CASE("unsupported features are all listed, and a repeated one is cut short") {
    for (const bool approximate : {false, true}) {
        ImportContext context({.approximate = approximate});
        for (int line = 1; line <= 1000; ++line) context.unsupported(fmt::format("a:{}", line), "hair", "nothing");
        context.unsupported("b:1", "fog", "air");
        if (!approximate) {
            check_error([&] { context.finish(); }, "a:5: hair; a:6 and later: hair; b:1: fog");
        } else {
            CHECK(context.finish().approximations.back() == "b:1: fog, rendered as air");
        }
    }
}

TEST_CASE("JSON may carry comments and a byte order mark, and is otherwise strict") {
    CHECK(parse_json("\xEF\xBB\xBF// note\r\n{\"a\": [1, /* two */ 2.5, {}]}", "f") ==
          Json{{"a", {1, 2.5, Json::object()}}});
    check_error([] { parse_json("{\n\"a\": 1,\n}", "f.json"); }, "f.json:3: invalid JSON");
    check_error([] { parse_json("[1e999]", "f.json"); }, "f.json:1: invalid JSON");
    check_error([] { parse_json(R"({"a": 1, "a": 2})", "f.json"); }, "'a' is given twice");
    check_error([] { parse_json(std::string(100'000, '['), "f.json"); }, "nests more than 256");
}
