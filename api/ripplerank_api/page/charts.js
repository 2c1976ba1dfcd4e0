// Scores over time: a chart, and the sparkline of a row.

import { moment, number } from "./format.js";
import { html } from "./parts.js";

const { useEffect, useRef } = preactHooks;

// A canvas cannot follow the theme, so these are legible on both.
const COLOURS = ["#6470f5", "#12a594", "#e8792b", "#d6509b", "#8f9aae"];
const AXIS = { stroke: "#7f889b", font: "11px Inter, system-ui, sans-serif", ticks: { show: false }, grid: { stroke: "#7f889b26", width: 1 } };
const DAY = "{D} {MMM}";
const TICKS = [
  [86400, DAY, null, null, null, null, null, null, 1],
  [60, "{HH}:{mm}", `\n${DAY}`, null, `\n${DAY}`, null, null, null, 1],
  [0.001, "{HH}:{mm}:{ss}", null, null, null, null, null, null, 1],
];

/** Each of `lines` has a `label`, its `scores` at `times`, and maybe its `ranks`. */
export function Chart({ times, lines, height, label }) {
  const box = useRef();
  const plot = useRef();
  const latest = useRef();
  latest.current = lines;
  const data = [times.map((time) => Date.parse(time) / 1000), ...lines.map((line) => line.scores)];

  useEffect(() => {
    const series = lines.map(({ label }, index) => ({
      label,
      stroke: COLOURS[index],
      fill: lines.length === 1 ? `${COLOURS[index]}22` : undefined,
      width: 2,
      points: { show: false, filter: lonely, size: 5, fill: COLOURS[index] },
      value: (_, score, __, at) => {
        const rank = latest.current[index]?.ranks?.[at];
        return score == null ? "" : number(score) + (rank ? ` (no. ${rank})` : "");
      },
    }));
    const size = () => ({ width: box.current.clientWidth, height });
    plot.current = new uPlot(
      {
        ...size(),
        tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
        series: [{ label: "", value: (_, seconds) => (seconds == null ? "" : moment(seconds * 1000)) }, ...series],
        scales: { y: { range: (_, __, most) => [0, (most || 1) * 1.08] } },
        axes: [{ ...AXIS, grid: { show: false }, values: TICKS, space: 70, size: 40 }, { ...AXIS, size: 50 }],
        cursor: { y: false, drag: { x: false } },
        legend: { markers: { width: 0, fill: (_, index) => COLOURS[index - 1] } },
      },
      data,
      box.current,
    );
    const resizing = new ResizeObserver(() => box.current && plot.current.setSize(size()));
    resizing.observe(box.current);
    return () => (resizing.disconnect(), plot.current.destroy());
  }, [JSON.stringify(lines.map((line) => line.label))]);
  useEffect(() => plot.current.setData(data), [JSON.stringify(data)]);

  return html`<div class="chart" ref=${box} role="img" aria-label=${label} />`;
}

/** The points with no neighbour, which a line would not show. */
function lonely(plot, index) {
  const scores = plot.data[index];
  return [...scores.keys()].filter((at) => scores[at] != null && scores[at - 1] == null && scores[at + 1] == null);
}

/** A step at which it was not near the top is drawn on the floor. */
export function Sparkline({ scores }) {
  const most = Math.max(...scores) || 1;
  const points = scores.map((score, at) => `${(64 * (at + 1 - scores.length)) / Math.max(scores.length - 1, 1) + 64},${21 - (19 * score) / most}`);
  return html`
    <svg class="sparkline" viewBox="0 0 64 22" preserveAspectRatio="none" aria-hidden="true">
      ${scores.length > 1 && html`<polygon points="0,22 ${points.join(" ")} 64,22" /><polyline points=${points.join(" ")} />`}
    </svg>`;
}
