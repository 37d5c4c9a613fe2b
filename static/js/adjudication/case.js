// A manager's view of one case: the panel's outlines, and the reference to set or correct.

import { api } from "../api.js";
import { byId } from "../dom.js";
import { present, run } from "./room.js";

const path = `cases/${byId("case").dataset.id}/`;
let shown = [];
let choices = [];

const isChanged = (answer) => !shown.includes(JSON.stringify(answer));

async function open() {
  const { answers } = await api("GET", `${path}reference/`);
  shown = answers.map((answer) => JSON.stringify(answer));
  choices = answers;
  await present(`${path}pixels/`, answers, JSON.parse(byId("voted-outlines").textContent));
}

window.addEventListener("beforeunload", (event) => choices.some(isChanged) && event.preventDefault());

run(open, async (all) => {
  // Only what was changed here, so as not to undo a version made since the page was opened.
  const answers = all.filter(isChanged);
  if (answers.length) await api("POST", `${path}reference/`, { answers });
  choices = [];
  location.assign(byId("skip").href);
});
