"use strict";

/** Undoes `encode_radiance`: one logarithmic step for each channel. */
async function decodeSteps(text) {
  const packed = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const steps = new Uint16Array(bytes.length / 2);
  for (let i = 0; i < steps.length; ++i) steps[i] = bytes[i] * 256 + bytes[steps.length + i];
  return steps;
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

class Viewer {
  constructor(root) {
    this.root = root;
    this.data = JSON.parse(root.querySelector("script").textContent);
    this.canvas = root.querySelector("canvas");
    this.ui = Object.fromEntries([...root.querySelectorAll("[name]")].map((one) => [one.getAttribute("name"), one]));
    [this.width, this.height] = this.data.size;
    this.canvas.style.aspectRatio = `${this.width} / ${this.height}`;
    this.steps = [];
    this.exposed = [];
    this.split = 0.5;
    this.drawings = 0;
    this.ui.b.selectedIndex = Math.min(Math.max(this.data.images.length - 2, 1), this.data.images.length - 1);
    this.listen();
    this.showWhole();
  }

  listen() {
    const { canvas, ui } = this;
    this.root.addEventListener("input", () => this.draw());
    ui.flip.onclick = () => this.flip();
    ui.in.onclick = () => this.zoomBy(2);
    ui.out.onclick = () => this.zoomBy(0.5);
    canvas.ondblclick = () => this.showWhole();
    canvas.onkeydown = (event) => {
      if (event.key === " ") this.flip();
      else if (event.key >= "1" && Number(event.key) <= ui.a.length) ui.a.selectedIndex = Number(event.key) - 1;
      else return;
      event.preventDefault();
      this.draw();
    };
    canvas.onwheel = (event) => {
      if (document.activeElement !== canvas && !event.ctrlKey) return;
      event.preventDefault();
      this.zoomBy(2 ** (-Math.sign(event.deltaY) / 2), this.offsetOf(event));
    };
    const onLine = (event) => ui.wipe.checked && Math.abs(event.offsetX - this.split * canvas.clientWidth) < 12;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.drag = { wipes: onLine(event), from: this.offsetOf(event), centre: this.centre };
    };
    canvas.onpointerup = canvas.onpointercancel = () => (this.drag = null);
    canvas.onpointermove = (event) => {
      const { drag, scale } = this;
      const offset = this.offsetOf(event);
      canvas.style.cursor = onLine(event) ? "ew-resize" : "grab";
      ui.pixel.value = `Pixel ${this.centre.map((at, i) => Math.floor(at + offset[i] / scale)).join(", ")}.`;
      if (!drag) return;
      if (drag.wipes) this.split = clamp(event.offsetX / canvas.clientWidth, 0, 1);
      else this.centre = drag.centre.map((at, i) => at - (offset[i] - drag.from[i]) / scale);
      this.draw();
    };
    for (const map of this.root.closest("section").querySelectorAll(".maps img")) {
      map.onclick = () => {
        ui.layer.value = map.closest(".maps").dataset.layer;
        ui.a.selectedIndex = Number(map.dataset.method);
        this.root.scrollIntoView({ block: "center" });
        this.draw();
      };
    }
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  /** CSS pixels for each pixel of the image. */
  get scale() {
    return this.zoom * Math.min(this.canvas.clientWidth / this.width, this.canvas.clientHeight / this.height);
  }

  offsetOf(event) {
    return [event.offsetX - this.canvas.clientWidth / 2, event.offsetY - this.canvas.clientHeight / 2];
  }

  showWhole() {
    this.zoom = 1;
    this.centre = [this.width / 2, this.height / 2];
    this.draw();
  }

  /** The point at `offset` from the canvas's centre stays where it is. */
  zoomBy(factor, offset = [0, 0]) {
    const before = this.scale;
    this.zoom = clamp(this.zoom * factor, 1, 128);
    this.centre = this.centre.map((at, i) => at + offset[i] / before - offset[i] / this.scale);
    this.draw();
  }

  flip() {
    const { a, b } = this.ui;
    [a.selectedIndex, b.selectedIndex] = [b.selectedIndex, a.selectedIndex];
    this.draw();
  }

  /** A method's map of the chosen kind, or its image if it has none. */
  async picture(method) {
    const selector = `[data-layer="${CSS.escape(this.ui.layer.value)}"] [data-method="${method}"]`;
    const map = this.root.closest("section").querySelector(selector);
    if (map) return map.decode().then(() => map);
    const steps = await (this.steps[method] ??= decodeSteps(this.data.images[method]));
    const shift = Math.round(this.ui.exposure.valueAsNumber * this.data.stepsPerStop);
    if (this.exposed[method]?.shift !== shift) {
      const { tones } = this.data;
      const table = Uint8Array.from(tones, (_, step) => (step ? tones[clamp(step + shift, 0, tones.length - 1)] : 0));
      const pixels = new ImageData(this.width, this.height);
      pixels.data.fill(255);
      for (let from = 0, to = 0; from < steps.length; ++to) {
        for (let channel = 0; channel < 3; ++channel) pixels.data[to++] = table[steps[from++]];
      }
      const image = new OffscreenCanvas(this.width, this.height);
      image.getContext("2d").putImageData(pixels, 0, 0);
      this.exposed[method] = { shift, image };
    }
    return this.exposed[method].image;
  }

  async draw() {
    const { canvas, ui } = this;
    const number = ++this.drawings;
    this.root.ariaBusy = "true";
    const [left, right] = await Promise.all([ui.a, ui.b].map((side) => this.picture(side.selectedIndex)));
    if (number !== this.drawings) return;

    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    const scale = this.scale * devicePixelRatio;
    this.centre = this.centre.map((at, i) => {
      const reach = Math.min([canvas.width, canvas.height][i] / scale, this.data.size[i]) / 2;
      return clamp(at, reach, this.data.size[i] - reach);
    });
    const context = canvas.getContext("2d");
    const corner = [canvas.width / 2 - this.centre[0] * scale, canvas.height / 2 - this.centre[1] * scale];
    const paint = (image) => context.drawImage(image, ...corner, this.width * scale, this.height * scale);
    context.imageSmoothingEnabled = scale < 1;
    paint(left);
    if (ui.wipe.checked) {
      const line = Math.round(this.split * canvas.width);
      context.rect(line, 0, canvas.width - line, canvas.height);
      context.clip();
      paint(right);
      context.fillStyle = "white";
      context.fillRect(line, 0, 2, canvas.height);
      context.fillRect(line, canvas.height / 2 - 16, 8, 32);
    }
    ui.left.value = ui.a.value;
    ui.right.value = ui.b.value;
    ui.right.hidden = !ui.wipe.checked;
    ui.stops.value = `${ui.exposure.valueAsNumber > 0 ? "+" : ""}${ui.exposure.value}`;
    ui.zoom.value = `${Math.round(100 * this.scale)}%`;
    this.root.ariaBusy = "false";
  }
}

for (const root of document.querySelectorAll(".viewer")) new Viewer(root);
