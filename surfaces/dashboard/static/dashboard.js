// Keeps a page current, and adds the theme and the keys. The server draws everything.
"use strict";

// Before the first paint, so that a chosen theme never flashes the other.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";

const UNITS = [["d", 86400], ["h", 3600], ["min", 60]];
const CLOCK_MS = 30000;

function relative(time) {
  const seconds = Math.floor(Math.abs(Date.now() - time) / 1000);
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? [];
  if (!unit) return "now";
  const length = `${Math.floor(seconds / size)} ${unit}`;
  return time > Date.now() ? `in ${length}` : `${length} ago`;
}

function tellTimes() {
  for (const time of document.querySelectorAll("time")) {
    const text = relative(Date.parse(time.dateTime));
    if (time.textContent !== text) time.textContent = text;
  }
}

// One request at a time. Whatever is asked for meanwhile becomes one more.
let isDrawing = false, isDue = false;
async function redraw() {
  isDue = true;
  if (isDrawing) return;
  isDrawing = true;
  try {
    while (isDue) {
      isDue = false;
      await htmx.ajax("GET", location.pathname + location.search, {target: "#view", swap: "innerMorph"});
    }
  } finally {
    isDrawing = false;
  }
}

// A claim expires with no event, so a page says when it goes stale.
let staleTimer;
function awaitStaleness() {
  clearTimeout(staleTimer);
  const waits = [...document.querySelectorAll("[data-stale-in]")].map(each => Number(each.dataset.staleIn));
  if (waits.length && !document.hidden) staleTimer = setTimeout(redraw, 1000 * Math.min(...waits, 86400));
}

// A browser allows six connections to a host, so a hidden tab gives its stream up.
let news;
function follow() {
  const view = document.getElementById("view"), link = document.getElementById("link");
  news?.close();
  if (!view.dataset.news || document.hidden) return;
  const show = state => link.textContent = link.dataset.state = state;
  news = new EventSource(`${view.dataset.news}&after=${view.dataset.head}`);
  news.onopen = () => show("live");
  news.onerror = () => show(news.readyState === EventSource.CLOSED ? "signed out" : "offline");
  news.onmessage = message => {
    view.dataset.head = message.data;
    redraw();
  };
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", root.dataset.theme = isDark ? "light" : "dark");
}

addEventListener("DOMContentLoaded", () => {
  document.getElementById("theme").onclick = switchTheme;
  document.querySelector(".side [aria-current]")?.scrollIntoView({block: "nearest", inline: "center"});
  setInterval(tellTimes, CLOCK_MS);
  follow();
  awaitStaleness();
});
document.addEventListener("visibilitychange", () => {
  follow();
  if (!document.hidden && document.querySelector("[data-stale-in]")) redraw();
});
document.addEventListener("htmx:after:swap", awaitStaleness);

// A redraw must not undo what the reader has done: opened a detail, or moved the slider on.
document.addEventListener("htmx:before:morph:attr", event => {
  if (event.detail.attrName === "open" || (event.target.id === "step" && event.detail.attrName === "value")) {
    event.preventDefault();
  }
});

document.addEventListener("input", event => {
  if (event.target.id !== "step") return;
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(event.target.form))}`);
  redraw();
});

document.addEventListener("keydown", event => {
  if (event.key === "/" && !event.target.matches("input[type=search]") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    document.getElementById("search")?.select();
  }
});
