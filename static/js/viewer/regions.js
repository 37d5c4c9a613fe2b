// Captioned boxes that follow the image through zoom and pan.

import { byId, fromTemplate } from "../dom.js";
import { isPressed, setPressed } from "./controls.js";

const MARK_SIZE = 0.04;

export class Boxes {
  #boxes = [];

  constructor(viewer, layer) {
    Object.assign(this, { viewer, layer });
    viewer.addEventListener("view", () => this.#place());
  }

  /** Each item has a `region` as the API gives it, a `caption` and a `kind` for its style. */
  show(items) {
    this.#boxes = items.flatMap(({ region, caption, kind = "" }) =>
      (region.parts ?? [region.box]).map((box) => {
        const element = fromTemplate("region", { caption });
        element.dataset.kind = kind;
        return { box, element };
      }),
    );
    this.layer.replaceChildren(...this.#boxes.map(({ element }) => element));
    this.#place();
  }

  #place() {
    const { scale, offset } = this.viewer;
    for (const { box: [x, y, width, height], element } of this.#boxes) {
      Object.assign(element.style, {
        left: `${x * scale + offset[0]}px`,
        top: `${y * scale + offset[1]}px`,
        width: `${width * scale}px`,
        height: `${height * scale}px`,
      });
    }
  }
}

/** A page's main boxes, with the button that hides everything that is drawn over the image. */
export class Regions extends Boxes {
  constructor(viewer) {
    super(viewer, viewer.element.querySelector(".regions"));
    this.hideButton = byId("hide-regions");
    this.hideButton.addEventListener("click", () => this.#hide(!isPressed(this.hideButton)));
  }

  show(items) {
    super.show(items);
    this.hideButton.hidden = !items.length;
    if (!items.length) this.#hide(false);
  }

  /** The item for a point that a reader marked. */
  ring({ x, y }, caption) {
    const size = MARK_SIZE * this.viewer.picture.height;
    return { region: { box: [x - size / 2, y - size / 2, size, size] }, caption, kind: "mark" };
  }

  #hide(hidden) {
    this.viewer.element.classList.toggle("bare", hidden);
    setPressed(this.hideButton, hidden);
  }
}
