// The adjudicator's room: vote on one case after another.

import { api } from "../api.js";
import { fill, showState } from "../dom.js";
import { present, room, run } from "./room.js";

let asked = null;
let choices = null;

// Unsent answers are kept for this tab and person alone, since the panel votes blind.
const storageKey = () => `corax ballot ${room.dataset.user} ${asked.case}`;

async function openNext() {
  showState(room, "loading");
  asked = await api("POST", `studies/${room.dataset.study}/ballot/`);
  if (!asked) return showState(room, "finished");
  fill(room, { case: asked.pseudonym, left: asked.cases_left === 1 ? "Last case" : `${asked.cases_left} cases left` });
  const kept = JSON.parse(sessionStorage.getItem(storageKey())) ?? [];
  choices = asked.findings.map(
    (finding) => kept.find((choice) => choice.finding === finding) ?? { finding, answer: null, boxes: [] },
  );
  await present(`ballots/${asked.case}/pixels/`, choices);
}

for (const type of ["visibilitychange", "pagehide"]) {
  window.addEventListener(type, () => choices && sessionStorage.setItem(storageKey(), JSON.stringify(choices)));
}

run(openNext, async (answers) => {
  await api("POST", `ballots/${asked.case}/votes/`, { answers });
  sessionStorage.removeItem(storageKey());
  choices = null;
  await openNext();
});
