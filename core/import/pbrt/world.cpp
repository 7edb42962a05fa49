#include "core/import/pbrt/world.h"

namespace restir::pbrt {

void World::add_shape(Statement& statement, const Transform& to_world, const Appearance& appearance) {
    const AreaLight* light = appearance.area_light.get();
    if (light != nullptr && open_object_ != nullptr) {
        source_.context.note("as in pbrt, shapes inside object instances do not emit");
        light = nullptr;
    }
    const Parameter* alpha = statement.find("alpha", {"float", "texture"});
    const std::optional<Shape> shape = read_shape(source_, statement, to_world, light != nullptr && light->by_power);
    if (!shape) return;

    Part part{shape->instance, appearance.material, appearance.inside, appearance.outside};
    if (alpha != nullptr) part.alpha = *alpha;
    part.instance.transform = to_world * part.instance.transform;
    part.instance.flipped = appearance.reversed;
    if (light != nullptr) part.instance.emission = light->on(*shape, source_.context.scene, textures_);
    (open_object_ != nullptr ? open_object_->parts : parts_).push_back(std::move(part));
}

void World::begin_object(const Reference& name) {
    if (open_object_ != nullptr) name.place.fail("ObjectBegin cannot stand inside another object");
    const auto [entry, is_new] = objects_.try_emplace(name.name);
    if (!is_new) name.place.fail(fmt::format("object '{}' is already defined", excerpt(name.name)));
    open_object_ = &entry->second;
}

void World::add_instance(const Reference& object, const Transform& to_world) {
    if (open_object_ != nullptr) object.place.fail("ObjectInstance cannot stand inside an object");
    placements_.emplace_back(object, to_world);
}

void World::resolve(Part& part) {
    Instance& instance = part.instance;
    instance.material = materials_.material(part.material.name, part.material.place);
    // A surface with one medium on both sides is no boundary, and leaves a ray in whichever it is in.
    if (part.inside.name != part.outside.name) {
        instance.inside = materials_.medium(part.inside.name, part.inside.place);
        instance.outside = materials_.medium(part.outside.name, part.outside.place);
    }
    if (!part.alpha) return;
    const Param alpha = textures_.scalar(*part.alpha);
    if (alpha.texture == none && alpha.value.x == 0 && !is_black(instance.emission.radiance.value)) {
        source_.unsupported(part.alpha->place, "invisible area light (alpha 0)", "a visible one");
    } else {
        instance.material = materials_.with_opacity(instance.material, alpha);
    }
}

void World::finish() {
    size_t count = parts_.size();
    for (const auto& [object, to_world] : placements_) {
        const auto found = objects_.find(object.name);
        if (found == objects_.end()) object.place.fail(unknown_name("object", object.name, names_in(objects_)));
        count += found->second.parts.size();
        if (count > max_instances)
            object.place.fail(fmt::format("passes the limit of {} placed shapes", max_instances));
    }
    std::vector<Instance>& instances = source_.context.scene.instances;
    instances.reserve(count);
    for (Part& part : parts_) {
        resolve(part);
        instances.push_back(std::move(part.instance));
    }
    for (const auto& [reference, to_world] : placements_) {
        Object& object = objects_[reference.name];
        for (Part& part : object.parts) {
            if (!object.resolved) resolve(part);
            Instance& instance = instances.emplace_back(part.instance);
            instance.transform = to_world * instance.transform;
            if (&part == object.parts.data()) instance.name = reference.name;
        }
        object.resolved = true;
    }
}

}  // namespace restir::pbrt
