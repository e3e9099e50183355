// Picking a field's value from a page, ticking rows, and waiting for an audit. Every page also works without it.
"use strict";

// A form of corrections whose document has pictures. The field that last had the focus takes the words.
for (const form of document.querySelectorAll("form[data-pages]")) {
  const pages = document.getElementById(form.dataset.pages);
  const said = form.querySelector(".picked");
  let input = null;
  let picked = [];

  // A click on the page must not close the form, so Escape has to be heard here.
  form.popover = "manual";
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !form.matches(":popover-open")) return;
    if (pages.contains(event.target) && input) input.focus();
    else form.hidePopover();
  });
  for (const part of form.querySelectorAll(".pick, .picked")) part.hidden = false;

  const layers = new Map();
  const wordsOf = (page) => layers.get(page) ?? layers.set(page, loadWords(page)).get(page);
  const inView = new IntersectionObserver((entries) => {
    for (const entry of entries) if (entry.isIntersecting) wordsOf(entry.target);
  });

  async function loadWords(page) {
    const layer = Object.assign(document.createElement("div"), { className: "words" });
    const image = page.querySelector("img");
    const [width, height] = ["width", "height"].map((side) => Number(image.getAttribute(side)));
    const words = await fetch(page.dataset.words).then((response) => response.json()).catch(() => null);
    if (!words) layers.delete(page);
    if (!words?.length) return layer;
    for (const [text, [left, top, right, bottom]] of words) {
      const word = Object.assign(document.createElement("span"), { tabIndex: -1 });
      for (const [name, value] of [["role", "option"], ["aria-label", text], ["aria-selected", false]]) word.setAttribute(name, value);
      const shares = [left / width, top / height, (right - left) / width, (bottom - top) / height];
      ["left", "top", "width", "height"].forEach((name, at) => (word.style[name] = `${100 * shares[at]}%`));
      layer.append(word);
    }
    for (const [name, value] of [["role", "listbox"], ["aria-multiselectable", true], ["aria-label", `Words of ${image.alt}`]]) layer.setAttribute(name, value);
    return page.appendChild(layer);
  }

  function mark(words) {
    for (const word of picked) word.ariaSelected = "false";
    picked = words;
    for (const word of picked) word.ariaSelected = "true";
  }

  function choose(field) {
    if (field === input) return;
    input?.closest(".field").classList.remove("chosen");
    input = field;
    input.closest(".field").classList.add("chosen");
    mark([]);
    said.textContent = `Click the words on the page to fill in “${input.dataset.label}”.`;
  }

  // A word next to the picked ones joins them, one at their ends leaves them, and any other starts afresh.
  function take(word) {
    if (!input) return;
    if (word === picked[0] || word === picked.at(-1)) mark(picked.filter((each) => each !== word));
    else if (word === picked.at(-1)?.nextSibling) mark([...picked, word]);
    else if (word === picked[0]?.previousSibling) mark([word, ...picked]);
    else mark([word]);
    const text = picked.map((each) => each.ariaLabel).join(" ");
    // Without a caption that is joined to the value, or the punctuation after it.
    input.value = picked.length ? text.replace(/^[^\d\s:]+:(?=\S)/, "").replace(/[,;:]$/, "") : input.defaultValue;
    said.textContent = `${input.dataset.label}: ${input.value}`;
  }

  async function goToWords() {
    form.classList.add("picking");
    const read = pages.querySelector(`rect[data-field="${input.name}"]`);
    let word = picked.at(-1);
    for (const page of new Set([read?.closest(".page"), ...pages.querySelectorAll(".page")])) {
      if (word) break;
      const words = page ? [...(await wordsOf(page)).children] : [];
      word = page?.contains(read) ? nearest(words, read) : words[0];
    }
    if (word) focusOn(word);
    else said.textContent = "No words were read on these pages. Type the value.";
  }

  function focusOn(word) {
    word?.focus({ preventScroll: true });
    word?.scrollIntoView({ block: "center", inline: "center" });
  }

  // The word whose start is nearest to that of `from`: on any line, or on one above (-1) or below (1).
  function nearest(words, from, direction = 0) {
    const origin = from.getBoundingClientRect();
    let best, least = Infinity;
    for (const word of words) {
      const box = word.getBoundingClientRect();
      const down = (box.top + box.bottom - origin.top - origin.bottom) / 2;
      const distance = Math.abs(box.left - origin.left) + 4 * Math.abs(down);
      if (distance < least && (!direction || down * direction > origin.height / 2)) [best, least] = [word, distance];
    }
    return best;
  }

  async function turnPage(word, direction) {
    const sibling = direction > 0 ? "nextElementSibling" : "previousElementSibling";
    for (let page = word.closest(".page")[sibling]; page?.dataset.words; page = page[sibling]) {
      const words = [...(await wordsOf(page)).children];
      if (words.length) return words.at(direction > 0 ? 0 : -1);
    }
  }

  form.addEventListener("toggle", (event) => {
    const open = event.newState === "open";
    pages.classList.toggle("picking", open);
    form.classList.remove("picking");
    inView.disconnect();
    if (!open) return;
    for (const other of document.querySelectorAll("form:popover-open")) if (other !== form) other.hidePopover();
    for (const page of pages.querySelectorAll(".page")) inView.observe(page);
  });
  form.addEventListener("focusin", (event) => {
    const field = event.target.closest(".field")?.querySelector("input");
    if (field) choose(field);
    if (event.target.matches("input, select")) form.classList.remove("picking");
  });
  form.addEventListener("input", () => mark([]));
  form.addEventListener("submit", () => form.classList.remove("picking"));
  form.addEventListener("click", (event) => {
    if (event.target.closest(".all-fields")) input.focus();
    if (!event.target.closest(".pick")) return;
    choose(event.target.closest(".field").querySelector("input"));
    goToWords();
  });
  pages.addEventListener("click", (event) => event.target.matches(".words span") && take(event.target));
  pages.addEventListener("keydown", async (event) => {
    const word = event.target;
    if (!word.matches(".words span")) return;
    const along = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const across = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const paging = { PageUp: -1, PageDown: 1 }[event.key];
    if (!(along || across || paging || [" ", "Enter", "Tab"].includes(event.key))) return;
    event.preventDefault();
    if (event.key === " " || (event.key === "Enter" && !picked.includes(word))) take(word);
    if (event.key === "Enter" || event.key === "Tab") input.focus();
    if (!(along || across || paging)) return;
    const next = along ? word[along > 0 ? "nextSibling" : "previousSibling"] : across && nearest(word.parentNode.children, word, across);
    focusOn(next ?? (await turnPage(word, along ?? across ?? paging)));
  });
}

const several = document.querySelector("form.several");
if (several) {
  const boxes = [...several.querySelectorAll("[name=chosen]")];
  const every = several.querySelector(".every input");
  const count = () => {
    const ticked = boxes.filter((box) => box.checked).length;
    several.querySelector("output").value = `${ticked} ticked`;
    every.checked = ticked === boxes.length;
    several.querySelector("button").disabled = !ticked;
  };
  every.closest("label").hidden = false;
  every.addEventListener("input", () => boxes.forEach((box) => (box.checked = every.checked)));
  several.addEventListener("change", count);
  // A second press would be refused row by row, and hide what the first has recorded.
  several.addEventListener("submit", (event) => {
    if (several.ariaBusy) event.preventDefault();
    several.ariaBusy = "true";
  });
  count();
}

if (document.querySelector("[data-waiting]")) {
  const ask = async () => {
    const response = await fetch(location.href, { headers: { Accept: "application/json" } }).catch(() => null);
    if (response && !(await response.json().catch(() => ({}))).running) location.reload();
    else setTimeout(ask, 1000);
  };
  setTimeout(ask, 1000);
}
