// How the board is doing, and the reader's choices of board, model, filters and time.

import { useAnswer } from "./api.js";
import { counted, moment, number, sentence } from "./format.js";
import { html } from "./parts.js";
import { choose } from "./place.js";

const { useEffect, useState } = preactHooks;

export const MODELS = {
  guarded: "Breadth of spread, with each account's say capped",
  inc: "Breadth of spread, less what partners would have brought anyway",
  "t-mdu": "Mutual dependency of authors, items and reposters",
  "t-count": "Decayed count of reposts",
  "t-ratio": "Reposts for each original post",
  forecast: "What is expected in the next step",
};

const STATES = { live: "Live", catching_up: "Catching up", finished: "Finished", parked: "Parked", waiting: "Starting" };
const KINDS = [["", "All"], ["hashtag", "Hashtags"], ["link", "Links"], ["post", "Posts"], ["other", "Other"]];

function condition(status, error) {
  if (error) return ["bad", error.status >= 400 && error.status < 500 ? "Refused" : "Reconnecting"];
  if (!status) return ["idle", "Connecting"];
  if (status.stale_seconds != null) return ["bad", `Stale for ${number(status.stale_seconds)} s`];
  return [{ live: "good", parked: "bad" }[status.state] ?? "idle", STATES[status.state]];
}

export function StatusLine({ status, error, past }) {
  const [tone, label] = condition(status, error);
  const figure = (value, unit, title) => html`<span title=${title}><b>${value}</b> ${unit}</span>`;
  return html`
    <div class="status">
      <span class="pill ${tone}" role="status">${label}</span>
      ${past && html`<span class="pill warn">Showing the past</span>`}
      ${status?.as_of && html`
        <span>${past ? "latest" : "as of"} <b>${moment(status.as_of)}</b></span>
        ${figure(number(Math.round(status.events_per_second)), "events/s")}
        ${figure(number(status.lag), "lag", "Messages that are yet to be taken in")}
        ${figure(`${status.delay_seconds.toFixed(1)} s`, "delay", "From an event's receipt to the lists")}
        ${figure(number(status.counts.counted), "events scored")}
        ${figure(status.parameters.half_life, "half-life")}`}
      ${status?.counts.refused > 0 && html`<span class="fault">${counted(status.counts.refused, "event")} refused</span>`}
      ${status?.complete_since && html`<span class="fault">Events before ${moment(status.complete_since)} may be missing.</span>`}
      ${status?.reason && html`<span class="fault">${sentence(status.reason)}</span>`}
    </div>`;
}

function Choice({ label, name, place, options, ...rest }) {
  const value = place[name] ?? options[0][0];
  const all = options.some(([one]) => one === value) ? options : [...options, [value, value]];
  return html`
    <label class="choice">${label}
      <select aria-label=${label} value=${value} onChange=${(event) => choose({ [name]: event.target.value })} ...${rest}>
        ${all.map(([one, text = one]) => html`<option value=${one} title=${name === "model" ? MODELS[one] : null}>${text}</option>`)}
      </select>
    </label>`;
}

export function Controls({ place, service, stream, times, lists }) {
  const boards = [...new Set(["main", ...service.boards.flatMap((board) => board.served_as)])];
  const communities = useAnswer("communities").data?.communities ?? [];
  return html`
    <div class="controls">
      <${Choice} label="Board" name="board" place=${place} options=${boards.map((name) => [name])} />
      <${Choice} label="Model" name="model" place=${place} options=${service.models.map((name) => [name])} />
      ${lists && html`
        <${Choice} label="Items" name="kind" place=${place} options=${KINDS} />
        ${(communities.length > 0 || place.community) && html`
          <${Choice} label="Community" name="community" place=${place} options=${[["", "All"], ...communities.map(({ name }) => [name])]}
            disabled=${Boolean(place.at)} title=${place.at && "The history is not kept by community"} />`}
        <label class="choice" title="One place for items that have spread alike, as the hashtags of one post do">
          <input type="checkbox" checked=${place.group !== "no"} onChange=${(event) => choose({ group: event.target.checked ? null : "no" })} />
          Group
        </label>
        <${Slider} at=${place.at} times=${times} pending=${stream.status?.history_pending} />`}
    </div>`;
}

function Slider({ at, times, pending }) {
  const [dragged, setDragged] = useState(); // the time under the thumb, or "" for now
  useEffect(() => {
    if (dragged === undefined) return;
    const timer = setTimeout(() => choose({ at: dragged }, { replace: Boolean(at) }), 60);
    return () => clearTimeout(timer);
  }, [dragged]);
  useEffect(() => setDragged((time) => (time === at || !at ? undefined : time)), [at]);
  const time = Date.parse(dragged ?? at);
  const step = time ? Math.max(times.findLastIndex((one) => Date.parse(one) <= time), 0) : times.length;
  const label = time ? moment(time) : pending ? `${counted(pending, "step")} to fill in` : times.length ? "Drag to look back" : "No history yet";
  return html`
    <div class="slider ${time ? "past" : ""}">
      <input type="range" aria-label="Time" aria-valuetext=${time ? label : "now"} min="0" max=${times.length} value=${step}
        style=${{ "--filled": `${(100 * step) / (times.length || 1)}%` }} disabled=${!times.length}
        onInput=${(event) => setDragged(times[event.target.value] ?? "")} />
      <span>${label}</span>
      <button disabled=${!at} onClick=${() => choose({ at: null })}>Now</button>
    </div>`;
}
