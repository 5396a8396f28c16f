import { compact, count, duration, size } from "../core/format.js";
import { GAP, SPAN } from "../core/history.js";
import { h, patch, svg } from "./dom.js";
import { muted } from "./parts.js";

/** @import { History, Sample } from "../core/history.js" */
/** @typedef {{label: string, colour: string, value: (sample: Sample) => number | undefined}} Series */
/** @typedef {{title: string, lines: Series[], format: (value: number) => string}} Chart */

/** @type {Series} */
const IN = { label: "In", colour: "blue", value: ({ rates }) => rates?.enqueued };

/** @type {Chart[]} */
export const QUEUE_CHARTS = [
  {
    title: "Messages per second",
    format: compact,
    lines: [
      IN,
      { label: "Completed", colour: "green", value: ({ rates }) => rates?.completed },
      { label: "Redelivered", colour: "amber", value: ({ rates }) => rates?.redelivered },
      { label: "Dead-lettered", colour: "red", value: ({ rates }) => rates?.deadLettered },
    ],
  },
  {
    title: "Messages held",
    format: count,
    lines: [
      { label: "Ready", colour: "blue", value: ({ reading }) => reading.ready },
      { label: "Locked", colour: "green", value: ({ reading }) => reading.locked },
      { label: "Scheduled", colour: "amber", value: ({ reading }) => reading.scheduled },
      { label: "Dead letters", colour: "red", value: ({ reading }) => reading.deadLetters },
    ],
  },
];

/** @type {Chart[]} */
export const TOPIC_CHARTS = [
  { title: "Messages per second", format: compact, lines: [IN, { label: "Copies made", colour: "green", value: ({ rates }) => rates?.delivered }] },
  { title: "Bytes held", format: size, lines: [{ label: "With the subscriptions", colour: "blue", value: ({ reading }) => reading.bytes }] },
];

/** The time axis grows by these steps as samples come in. */
const SPANS = [60_000, 120_000, 240_000, SPAN];
const FEW_SAMPLES = 5;
/** The plot's own units, which are stretched to its box. */
const WIDTH = 600;
const HEIGHT = 200;

/**
 * The top of the value axis: a round number whose half is whole.
 * @param {number} highest
 */
function ceiling(highest) {
  const power = 10 ** Math.floor(Math.log10(Math.max(highest, 1)));
  return power * ([2, 4, 6, 8].find((step) => step * power >= highest) ?? 10);
}

/**
 * Splits a series into the stretches that have no gap.
 * @param {Sample[]} samples
 * @param {Series} series
 */
function stretches(samples, series) {
  /** @type {{time: number, value: number}[][]} */
  const all = [];
  let last = -Infinity;
  for (const sample of samples) {
    const value = series.value(sample);
    if (value === undefined) continue;
    if (sample.time - last > GAP) all.push([]);
    all[all.length - 1].push({ time: (last = sample.time), value });
  }
  return all;
}

/**
 * @param {Chart} chart
 * @param {History} history
 */
function chart({ title, lines, format }, history) {
  const legend = h("dl", { class: "legend" });
  const moment = muted();
  const values = h("div", { class: "values", "aria-hidden": "true" });
  const times = h("div", { class: "times", "aria-hidden": "true" });
  /** @type {number | undefined} Where the pointer is, from 0 to 1. */
  let pointer;
  const plot = svg("svg", {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": `${title} over time`,
    onpointermove(event) {
      const { left, width } = plot.getBoundingClientRect();
      pointer = (event.clientX - left) / width;
      draw();
    },
    onpointerleave() {
      pointer = undefined;
      draw();
    },
  });

  function draw() {
    const { samples } = history;
    const newest = samples.at(-1);
    const end = newest?.time ?? 0;
    const span = SPANS.find((step) => step >= end - (samples[0]?.time ?? 0)) ?? SPAN;
    const top = ceiling(Math.max(0, ...lines.flatMap((series) => samples.map((sample) => series.value(sample) ?? 0))));
    const x = (/** @type {number} */ time) => (WIDTH * (1 - (end - time) / span)).toFixed(1);
    const y = (/** @type {number} */ value) => (HEIGHT * (1 - value / top)).toFixed(1);
    const pointed = pointer === undefined ? undefined : samples.find(({ time }) => time >= end - span * (1 - (pointer ?? 1)));

    /** @param {Series} series */
    function trace(series) {
      const runs = stretches(samples, series).map((run) => ({ run, points: run.map(({ time, value }) => `${x(time)},${y(value)}`).join(" ") }));
      return svg("g", { class: series.colour, "data-key": series.label },
        svg("path", { class: "area", d: runs.map(({ run, points }) => `M${x(run[0].time)},${HEIGHT} ${points} V${HEIGHT}Z`).join("") }),
        svg("path", { class: "line", d: runs.map(({ points }) => `M${points} h0`).join("") }));
    }

    patch(plot,
      svg("path", { class: "grid", d: [0, HEIGHT / 2, HEIGHT].map((level) => `M0,${level} H${WIDTH}`).join("") }),
      lines.map(trace).reverse(),
      pointed && svg("path", { class: "cursor", d: `M${x(pointed.time)},0 V${HEIGHT}` }));
    patch(values, [top, top / 2, 0].map((value) => h("span", {}, compact(value))));
    patch(times, [`${duration(span)} ago`, `${duration(span / 2)} ago`, "now"].map((text) => h("span", {}, text)));
    patch(moment, pointed ? new Date(pointed.time).toLocaleTimeString() : samples.length < FEW_SAMPLES && "fills while this page is open");
    patch(legend, lines.map((series) => {
      const sample = pointed ?? newest;
      const value = sample && series.value(sample);
      return h("div", { class: series.colour }, h("dt", {}, series.label), h("dd", {}, value === undefined ? "–" : format(value)));
    }));
  }

  draw();
  const element = h("section", { class: "card chart", "aria-label": title }, h("h2", {}, title, moment), h("div", { class: "plot" }, values, plot, times), legend);
  return { element, draw };
}

/**
 * Two charts side by side.
 * @param {Chart[]} which
 * @param {History} history
 */
export function charts(which, history) {
  const both = which.map((each) => chart(each, history));
  return { element: h("div", { class: "pair" }, both.map(({ element }) => element)), draw: () => both.forEach(({ draw }) => draw()) };
}
