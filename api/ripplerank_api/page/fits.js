// The fitted models: what each has learnt, and who would repost a draft.

import { get, pathOf, useAnswer, useLoaded } from "./api.js";
import { counted, measure, moment, number, percent } from "./format.js";
import { Bars, Card, Empty, Facts, Name, Pending, html, submitted, useTitle } from "./parts.js";
import { linkTo } from "./place.js";

const { useState } = preactHooks;

const TOPICAL = ["reposts", "v2s", "topics"];
const WIDE = 4; // columns, from which a table takes a whole row

const topicLink = (fit, topic, label) => html`<a href=${linkTo({ view: "models", fit, topic })}>${label}</a>`;

export function Tables({ model, tables, withheld }) {
  const table = ({ title, note, columns, rows }) => {
    const tones = columns.map((_, at) => (columns[at] !== "topic" && rows.some((row) => typeof row[at] === "number") ? "number" : ""));
    const cell = (value, at) =>
      value?.id != null ? html`<${Name} of=${value.kind} ...${value} />`
      : typeof value !== "number" ? html`<bdi>${value}</bdi>`
      : columns[at] === "topic" && TOPICAL.includes(model) ? topicLink(model, value, `Topic\u00a0${value}`)
      : rows.every((row) => Number.isInteger(row[at] ?? 0)) ? number(value) : measure(value);
    return html`
      <${Card} title=${title} about=${note} class=${columns.length > WIDE ? "wide" : ""}>
        ${!rows.length ? html`<${Empty}>This fit found none.<//>` : html`
          <div class="scroll" tabindex="0"><table>
            <thead><tr>${columns.map((name, at) => html`<th class=${tones[at]}>${name}</th>`)}</tr></thead>
            <tbody>${rows.map((row) => html`<tr>${row.map((value, at) => html`<td class=${tones[at]}>${cell(value, at)}</td>`)}</tr>`)}</tbody>
          </table></div>`}
      <//>`;
  };
  return html`
    <div class="tables">${tables.map(table)}</div>
    ${withheld > 0 && html`<${Empty}>The read token shows ${counted(withheld, "more table")}, about who is easy to influence.<//>`}`;
}

const Unfitted = ({ what, model }) => html`
  <div class="card"><${Empty}>No ${what} is published. Publish one with <code>ripplerank fit ${model} events.jsonl --publish</code><//></div>`;

export function Fits({ place }) {
  const { data, error } = useAnswer("models");
  useTitle("Models");
  if (!data) return html`<${Pending} error=${error} />`;
  if (!data.models.length) return html`<${Unfitted} what="fitted model" model="md" />`;
  const name = place.fit ?? data.models[0].model;
  const tab = ({ model }) => html`<a href=${linkTo({ view: "models", fit: model })} aria-current=${model === name ? "page" : null}>${model}</a>`;
  return html`
    <nav class="tabs" aria-label="Fitted models">${data.models.map(tab)}</nav>
    ${place.topic ? html`<${Topic} key=${name + place.topic} name=${name} topic=${place.topic} />` : html`<${Fit} key=${name} name=${name} />`}`;
}

function Fit({ name }) {
  const { data: fit, error } = useAnswer(pathOf("models", name));
  if (!fit) return html`<${Pending} error=${error} />`;
  const options = Object.entries({ ...fit.options, seed: fit.seed }).map(([key, value]) => `${key} ${value ?? "none"}`);
  return html`
    <${Card} class="fit" title=${fit.model} about=${fit.description}>
      <${Facts} facts=${{ Fitted: moment(fit.fitted_at), From: moment(fit.since), To: moment(fit.until), Events: number(fit.events) }} />
      <small>${options.join(" · ")}</small>
    <//>
    <${Tables} ...${fit} />`;
}

function Topic({ name, topic }) {
  const { data, error } = useAnswer(pathOf("topics", topic), { model: name });
  if (!data) return html`<${Pending} error=${error} />`;
  return html`
    <div class="heading"><div><h1>Topic ${topic}</h1><p>Fitted ${moment(data.fitted_at)}</p></div></div>
    <${Tables} model=${name} ...${data} />`;
}

export function Predict() {
  const published = useAnswer("models");
  const [draft, setDraft] = useState(); // not in the URL: it is unpublished writing
  const { data, error } = useLoaded(async (options) => draft && get("predict", {}, { ...options, method: "POST", body: JSON.stringify(draft) }), [draft]);
  useTitle("Predict");
  if (!published.data) return html`<${Pending} error=${published.error} />`;
  const models = TOPICAL.filter((name) => published.data.models.some(({ model }) => model === name));
  if (!models.length) return html`<${Unfitted} what="model that can predict" model="reposts" />`;
  return html`
    <div class="detail">
      <${Card} title="Try a draft" about="What it is about, and who is likeliest to repost it">
        <form onSubmit=${submitted(setDraft)}>
          <label>Draft<textarea name="text" rows="6" maxlength="10000" required dir="auto" /></label>
          <label>Author<input name="author" placeholder="A handle or an id, if known" /></label>
          <label>Fitted model<select name="model">${models.map((name) => html`<option>${name}</option>`)}</select></label>
          <button class="primary">Predict</button>
        </form>
      <//>
      <div class="stack" aria-live="polite">
        ${data ? html`<${Prediction} ...${data} />` : html`<div class="card">${draft ? html`<${Pending} error=${error} />` : html`<${Empty}>The prediction will be shown here.<//>`}</div>`}
      </div>
    </div>`;
}

const Prediction = ({ model, fitted_at, topics, reposters, rated, fallbacks }) => html`
  ${fallbacks.map((fallback) => html`<p class="fault">${fallback}</p>`)}
  <${Card} title="Topics" about="By ${model}, fitted ${moment(fitted_at)}">
    <${Bars} rows=${topics.map((one) => [topicLink(model, one.topic, one.name), one.probability])} whole=${1} shown=${percent} />
  <//>
  <${Card} title="Likely reposters" about=${rated > 0 && `Of ${counted(rated, "reader")}`}>
    ${!reposters ? html`<${Empty}>Who would repost it is not public. Enter the read token to see it.<//>`
      : !reposters.length ? html`<${Empty}>This model names no reposters.<//>`
      : html`<${Bars} rows=${reposters.map((one) => [html`<${Name} of="user" ...${one} />`, one.probability])} shown=${percent} />`}
  <//>`;
