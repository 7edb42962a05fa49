"""Runs in Cycles' own Python. It takes a scene and then requests as lines of JSON, and answers with seconds."""

import json
import math
import os
import sys
import time
from typing import Any

import bpy
import mathutils

# glTF has y up, and Blender z.
TO_BLENDER = mathutils.Matrix.Rotation(math.pi / 2, 4, "X")


def add_camera(scene: Any, ours: dict[str, Any]) -> None:
    position, target, up = (mathutils.Vector(ours[key]) for key in ("position", "target", "up"))
    back = (position - target).normalized()
    right = up.cross(back).normalized()
    axes = mathutils.Matrix([right, back.cross(right), back]).transposed()
    lens = bpy.data.cameras.new("camera")
    lens.sensor_fit, lens.angle_y = "VERTICAL", math.radians(ours["fov"])
    lens.clip_start, lens.clip_end = 1e-4 * (position - target).length, 1e4 * (position - target).length
    scene.camera = bpy.data.objects.new("camera", lens)
    scene.camera.matrix_world = TO_BLENDER @ mathutils.Matrix.Translation(position) @ axes.to_4x4()
    scene.collection.objects.link(scene.camera)


def add_sky(scene: Any, file: str) -> None:
    scene.world = bpy.data.worlds.new("sky")
    tree = scene.world.node_tree
    sky, turn, direction = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("TexEnvironment", "Mapping", "TexCoord"))
    sky.image = bpy.data.images.load(file)
    turn.inputs["Rotation"].default_value[2] = math.pi / 2
    tree.links.new(direction.outputs["Generated"], turn.inputs["Vector"])
    tree.links.new(turn.outputs[0], sky.inputs["Vector"])
    tree.links.new(sky.outputs[0], tree.nodes["Background"].inputs[0])


def load(job: dict[str, Any]) -> Any:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=job["file"], export_import_convert_lighting_mode="COMPAT")
    scene = bpy.context.scene
    scene.frame_set(0)
    add_camera(scene, job["camera"])
    add_sky(scene, job["sky"])
    render, cycles = scene.render, scene.cycles
    render.engine, render.use_persistent_data = "CYCLES", True
    render.resolution_x, render.resolution_y = job["size"]
    render.image_settings.file_format, render.image_settings.color_mode = "OPEN_EXR", "RGB"
    render.image_settings.color_depth = "32"
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    cycles.sample_clamp_direct = cycles.sample_clamp_indirect = cycles.blur_glossy = 0
    cycles.pixel_filter_type, cycles.filter_width = "BOX", 1
    # Cycles counts the bounces after the first.
    cycles.max_bounces = cycles.diffuse_bounces = job["bounces"] - 1
    cycles.glossy_bounces = cycles.transmission_bounces = job["bounces"] - 1
    cycles.debug_use_spatial_splits = True
    return scene


def seconds_for(scene: Any, spp: int) -> float:
    scene.cycles.samples = spp
    scene.update_tag()  # or persistent data keeps the earlier settings
    began = time.perf_counter()
    bpy.ops.render.render()
    return time.perf_counter() - began


def main() -> None:
    answers = os.fdopen(int(sys.argv[1]), "w", buffering=1)
    scene = load(json.loads(sys.stdin.readline()))
    overheads: dict[str, float] = {}
    for line in sys.stdin:
        request = json.loads(line)
        for name, value in request["settings"].items():
            setattr(scene.cycles, name, value)
        scene.cycles.seed = request["seed"]
        # All that a render of one sample takes is left out, that sample aside.
        key, spp = json.dumps(request["settings"]), request["spp"]
        overheads[key] = overheads.get(key) or min(seconds_for(scene, 1) for _ in range(4))
        seconds = (seconds_for(scene, spp) - overheads[key]) * spp / (spp - 1)
        bpy.data.images["Render Result"].save_render(request["output"])
        print(max(seconds, 1e-4), file=answers)


if __name__ == "__main__":
    main()
