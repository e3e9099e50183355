// Keys, folds and file drops. Every page also works without this script.
"use strict";

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];

// Forms are sent from here, so that a refusal appears beside what was typed and a second press does nothing.
let sending = false;
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post" || "plain" in form.dataset) return;
  event.preventDefault();
  if (sending) return;
  sending = true;
  form.ariaBusy = "true";
  const answer = await send(form);
  if (answer.then) return location.assign(answer.then);
  sending = false;
  form.ariaBusy = null;
  const line = form.querySelector(".error") ?? one("#refusal");
  line.textContent = answer.error;
  line.hidden = false;
  for (const input of form.elements) input.ariaInvalid = null;
  const input = answer.field && (form.elements[answer.field] ?? form.elements[`${answer.field}_minor`]);
  if (input) {
    input.ariaInvalid = "true";
    input.closest("label").after(line);
    input.focus();
  }
});

async function send(form) {
  try {
    const body = new URLSearchParams(new FormData(form));
    const response = await fetch(form.action, { method: "POST", body, headers: { Accept: "application/json" } });
    const json = response.headers.get("Content-Type") === "application/json";
    return json ? await response.json() : { error: await response.text() };
  } catch {
    return { error: "The site did not answer. Reload the page to see whether this was recorded." };
  }
}

// An address names only the filters that are set.
one("form.filters")?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value && name !== "owner") formData.delete(name);
});

// A page that comes back from the browser's memory may offer decisions that have been made since.
addEventListener("pageshow", (event) => event.persisted && location.reload());

function step(elements, by) {
  const at = elements.indexOf(document.activeElement);
  const next = elements.at(at < 0 && by < 0 ? -1 : (at + by) % elements.length);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

let lastChange = -1;
const commands = {
  "next-change"() {
    const changes = all(".diff .changed").filter((row) => row.checkVisibility());
    lastChange = (lastChange + 1) % changes.length || 0;
    changes[lastChange]?.focus({ preventScroll: true });
    changes[lastChange]?.scrollIntoView({ block: "center" });
  },
  enlarge() {
    one(".spread").classList.toggle("enlarged");
    one(".spread").scrollIntoView({ block: "nearest" });
  },
  fold(button) {
    const open = all(".diff details").some((fold) => !fold.open);
    for (const fold of all(".diff details")) fold.open = open;
    button.firstChild.textContent = open ? "Fold all" : "Unfold all";
  },
};
for (const button of all("[data-do]")) button.addEventListener("click", () => commands[button.dataset.do](button));

const keysOff = one("#keys-off");
if (keysOff) {
  keysOff.checked = localStorage.keysOff === "true";
  keysOff.addEventListener("change", () => (localStorage.keysOff = keysOff.checked));
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    one(".menu")?.removeAttribute("open");
    one("#refusal")?.setAttribute("hidden", "");
    if (event.target.matches("[type=search]")) event.target.blur();
  }
  if (!keysOff || keysOff.checked || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.closest("input, select, textarea") || (one(":popover-open") && event.key !== "?")) return;
  const target = all("[data-key]").find((element) => element.dataset.key === event.key);
  if (target) {
    event.preventDefault();
    // A key that is held down must not decide one pair after another.
    if (event.repeat && !target.dataset.do) return;
    if (target.matches("input, summary")) target.focus();
    target.click();
  } else if (event.key === "j" || event.key === "k") {
    step(all("[data-row]"), event.key === "j" ? 1 : -1);
  }
});

// Each column of pages opens on the first field that differs.
for (const pages of all(".spread .pages")) {
  const mark = pages.querySelector("rect.differs")?.getBoundingClientRect();
  if (mark) pages.scrollTop = mark.bottom - pages.getBoundingClientRect().top - pages.clientHeight * 0.8;
}

const drop = one("form.drop");
if (drop) {
  const input = drop.elements.file;
  const ask = () => {
    const tooLarge = input.files[0]?.size > Number(drop.dataset.limit);
    input.setCustomValidity(tooLarge ? "This file is too large to look up here." : "");
    drop.requestSubmit();
  };
  input.addEventListener("change", ask);
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  document.addEventListener("drop", (event) => {
    document.body.classList.remove("dragging");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    const first = new DataTransfer();
    first.items.add(event.dataTransfer.files[0]);
    input.files = first.files;
    ask();
  });
}
