// A draft's text, how the labeler understands it, and the reader's corrections or checklist.

import { api } from "../api.js";
import { byId, fromTemplate } from "../dom.js";

const LABEL_DELAY_MS = 150;
const NOTHING_UNDERSTOOD = { labels: {}, mentions: [] };
const NO_FINDING = "No Finding";

/** A closed list changes at the first arrow or letter, which would report a finding by accident. */
function openOnKey(event) {
  const chooses = /^(\S|Arrow\w+|Home|End|Page\w+)$/.test(event.key);
  if (!chooses || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  event.target.showPicker();
}

export class Editor {
  #understood = NOTHING_UNDERSTOOD;
  #timer = 0;

  constructor(draft, { findings, style }) {
    Object.assign(this, { draft, findings, style, checklist: style === "checklist" });
    draft.addEventListener("open", () => this.#open());
    this.box = byId("report-text");
    this.marks = byId("report-marks");
    this.rows = byId("labels");
    this.box.addEventListener("input", () => this.#textChanged());
    this.box.addEventListener("scroll", () => (this.marks.scrollTop = this.box.scrollTop));
    this.rows.addEventListener("change", ({ target }) => this.#correct(target.name, target.value));
    byId("add-finding").addEventListener("change", ({ target }) => {
      this.#correct(target.value, "positive");
      target.value = "";
    });
    if ("showPicker" in HTMLSelectElement.prototype) byId("add-finding").addEventListener("keydown", openOnKey);
  }

  get #content() {
    return this.draft.content;
  }

  #open() {
    this.box.value = this.#content.text;
    this.#understood = NOTHING_UNDERSTOOD;
    this.#render();
    if (this.#content.text) this.#label();
  }

  focus() {
    const first = { free_text: this.box, checklist: this.rows.querySelector("input"), marks: byId("viewer") };
    first[this.style].focus();
  }

  /** Add a transcribed take at the caret, once however often it is offered. True if it was new. */
  insert({ key, text }) {
    if (this.#content.dictations.includes(key)) return false;
    this.#content.dictations.push(key);
    const { value, selectionEnd: at } = this.box;
    const before = /\S$/.test(value.slice(0, at)) ? " " : "";
    const after = /^\S/.test(value.slice(at)) ? " " : "";
    if (text) this.box.setRangeText(before + text + after, at, at, "end");
    this.#textChanged();
    return true;
  }

  #textChanged() {
    this.draft.edit((content) => (content.text = this.box.value));
    this.#markSpans();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#label(), LABEL_DELAY_MS);
  }

  #correct(finding, label) {
    this.draft.edit(({ corrections }) => {
      if (label === this.#understood.labels[finding]) delete corrections[finding];
      else corrections[finding] = label;
    });
    this.#render();
    this.rows.querySelector(`input[name="${finding}"]:checked`).focus();
  }

  async #label() {
    const { text } = this.#content;
    const understood = await api("POST", "labels/", { text }).catch(() => NOTHING_UNDERSTOOD);
    if (text !== this.#content.text) return;
    this.#understood = { ...understood, text };
    this.#render();
  }

  #render() {
    const labels = { ...this.#understood.labels, ...this.#content.corrections };
    const listed = (finding) => this.checklist || (finding in labels && finding !== NO_FINDING);
    this.rows.replaceChildren(...this.findings.filter(listed).map((name) => this.#row(name, labels[name])));
    byId("no-labels").hidden = this.style !== "free_text" || this.rows.children.length > 0;
    this.#markSpans();
  }

  #row(finding, label) {
    const mention = this.#understood.mentions.find(
      (candidate) => candidate.finding === finding && candidate.label === label,
    );
    const corrected = !this.checklist && finding in this.#content.corrections;
    const note = corrected ? "corrected" : [mention?.side, mention?.zone].filter(Boolean).join(" ");
    const row = fromTemplate("label-row", { finding, note });
    row.setAttribute("aria-label", finding);
    for (const input of row.querySelectorAll("input")) {
      Object.assign(input, { name: finding, checked: input.value === label });
    }
    return row;
  }

  /** Draw the spans behind the text box, as far as the text is still the one that was labelled. */
  #markSpans() {
    // The server counts characters, where a string counts UTF-16 units.
    const characters = [...this.#content.text];
    const labelled = [...(this.#understood.text ?? "")];
    const firstEdit = labelled.findIndex((character, at) => character !== characters[at]);
    const pieces = [];
    let at = 0;
    for (const { start, end, label } of this.#understood.mentions.toSorted((a, b) => a.start - b.start)) {
      if (start < at || (firstEdit >= 0 && end > firstEdit)) continue;
      const mark = document.createElement("mark");
      mark.dataset.label = label;
      mark.textContent = characters.slice(start, end).join("");
      pieces.push(characters.slice(at, start).join(""), mark);
      at = end;
    }
    this.marks.replaceChildren(...pieces, `${characters.slice(at).join("")}\n`);
    this.marks.scrollTop = this.box.scrollTop;
  }
}
