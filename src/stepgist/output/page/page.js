"use strict";
// Users' text only ever becomes text nodes, and every address was escaped when the page was made.

const CARDS_AT_ONCE = 48;
const byId = (id) => document.getElementById(id);
const videos = JSON.parse(byId("data").textContent);
let found = videos;
let listScroll = 0;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

function clock(seconds) {
  const whole = Math.floor(seconds);
  const two = (number) => String(number).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const picture = (src) => src && make("img", { src, alt: "", loading: "lazy" });
const notice = (...parts) => make("p", { className: "notice" }, ...parts);
const reviewed = (video) => video.reviewed && make("span", { className: "reviewed" }, "Reviewed");

for (const video of videos) {
  const outline = [...video.steps.map((step) => step[1]), ...video.chapters.flatMap((c) => c.slice(1))];
  video.heading = plain(video.title ?? "");
  video.words = plain([video.id, video.title, video.summary, ...video.needs, ...outline].join(" "));
}

function card(video) {
  const length = video.seconds && make("span", {}, clock(video.seconds));
  const about = make(
    "div",
    { className: "about" },
    make("h2", {}, video.title ?? video.id),
    video.summary ? make("p", {}, video.summary) : notice(video.error ?? video.warnings.at(-1)),
    video.summary && video.error && notice("The last run failed, so this is an earlier result."),
    make("span", { className: "name" }, reviewed(video), video.title && video.id),
  );
  const cover = make("div", { className: "cover" }, picture(video.picture), length);
  const href = `#${encodeURIComponent(video.id)}`;
  return make("li", {}, make("a", { className: "card", href }, cover, about));
}

// Only the cards near the window exist, so that a large library opens and searches at once.
const nearEnd = new IntersectionObserver(
  (changes) => changes.at(-1).isIntersecting && showMore(),
  { rootMargin: "800px" },
);

function showMore() {
  const shown = byId("cards").childElementCount;
  byId("cards").append(...found.slice(shown, shown + CARDS_AT_ONCE).map(card));
  nearEnd.disconnect();
  if (shown + CARDS_AT_ONCE < found.length) nearEnd.observe(byId("more"));
}

function search() {
  const words = plain(byId("search").value).split(/\s+/).filter(Boolean);
  const has = (text) => words.every((word) => text.includes(word));
  const matches = videos.filter((video) => has(video.words));
  found = [...matches.filter((v) => has(v.heading)), ...matches.filter((v) => !has(v.heading))];
  const all = videos.length.toLocaleString();
  byId("count").textContent = words.length ? `${found.length.toLocaleString()} of ${all}` : all;
  byId("none").hidden = found.length > 0;
  byId("cards").replaceChildren();
  showMore();
}

function makePlayer(video) {
  if (!video.video) return null;
  const properties = { src: video.video, controls: true, preload: "metadata", playsInline: true };
  const player = make(video.picture ? "video" : "audio", properties);
  if (video.picture) player.poster = video.picture;
  const link = make("a", { href: video.video, download: "" }, "the file");
  player.onerror = () =>
    player.after(notice("This browser cannot play it, or it has moved. Open ", link, " in a player."));
  return player;
}

function mark(player, start, ...parts) {
  if (!player || start === null) return make("div", { className: "mark" }, ...parts);
  const onclick = () => {
    player.currentTime = start;
    player.play().catch(() => {});
  };
  return make("button", { className: "mark", type: "button", onclick, start }, ...parts);
}

const time = (start) => start !== null && make("time", {}, clock(start));

function note(player, [start, text, frame, kind, number]) {
  const sign = make("span", { className: "sign" }, { step: String(number), warning: "!", point: "•" }[kind]);
  if (kind !== "step") sign.ariaHidden = "true";
  const label = kind === "warning" && make("strong", {}, "Warning: ");
  const words = make("span", { className: "words" }, time(start), " ", label, text);
  return make("li", { className: kind }, mark(player, start, sign, words, picture(frame)));
}

function needs(video) {
  if (!video.needs.length) return null;
  const items = video.needs.map((need) => make("li", {}, need));
  return make("section", { className: "needs" }, make("h2", {}, "You need"), make("ul", {}, ...items));
}

function outline(video, player) {
  const list = (place) => {
    const notes = video.steps.filter(([, , , , , chapter]) => chapter === place);
    return make("ul", {}, ...notes.map((step) => note(player, step)));
  };
  if (!video.chapters.length) return video.steps.length ? [make("section", {}, list(0))] : [];
  return video.chapters.map(([start, title, summary], place) =>
    make(
      "section",
      {},
      make("h2", {}, mark(player, start, time(start), make("span", {}, title ?? `Part ${place + 1}`))),
      summary && make("p", {}, summary),
      list(place),
    ),
  );
}

function followPlayer(player) {
  const steps = [...byId("video").querySelectorAll("li button")];
  player.ontimeupdate = () => {
    const current = steps.findLast((step) => step.start <= player.currentTime + 0.05);
    for (const step of steps) step.ariaCurrent = step === current ? "step" : null;
  };
}

function showVideo(video) {
  const player = makePlayer(video);
  const watch = make(
    "div",
    { className: "watch" },
    player,
    make("h1", {}, video.title ?? video.id),
    video.summary && make("p", {}, video.summary),
    ...[video.error, ...video.warnings].filter(Boolean).map((text) => notice(text)),
    make("p", { className: "name" }, reviewed(video), `${video.id} · `, make("a", { href: "#" }, "All videos")),
  );
  const notes = make("div", { className: "outline" }, needs(video), ...outline(video, player));
  byId("video").append(watch, notes);
  if (player) followPlayer(player);
}

function route() {
  const name = new URLSearchParams(`id=${location.hash.slice(1)}`).get("id");
  const video = videos.find((candidate) => candidate.id === name);
  if (!byId("list").hidden) listScroll = scrollY;
  byId("video").replaceChildren();
  if (video) showVideo(video);
  [byId("list").hidden, byId("video").hidden] = [Boolean(video), !video];
  document.title = video ? (video.title ?? video.id) : "Videos";
  scrollTo(0, video ? 0 : listScroll);
}

byId("search").oninput = () => {
  search();
  listScroll = 0;
  if (byId("list").hidden) location.hash = "";
  else scrollTo(0, 0);
};
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
search();
route();
