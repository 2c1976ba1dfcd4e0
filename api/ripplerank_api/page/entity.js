// One user or item: why it has its scores, their history, and who spread it.

import { get, pathOf, useAnswer, useCalmed, useLoaded } from "./api.js";
import { Chart } from "./charts.js";
import { MODELS } from "./controls.js";
import { Exclude } from "./exclusions.js";
import { Tables } from "./fits.js";
import { counted, measure, moment, number, ordinal, percent, shortened } from "./format.js";
import { Bars, Card, Download, Empty, Name, Pending, html, useTitle } from "./parts.js";
import { linkTo } from "./place.js";
import { Spread } from "./spread.js";
import { ROLES, Why } from "./why.js";

const REFRESH_MS = 5000;
const TWINS = { mdu: "t-mdu", count: "t-count", ratio: "t-ratio" };
const SHOWN_ABOVE = ["Community", "Interests"];
const PARTNERS = {
  author: { items: "Their items that spread", reposters: "Who reposts them" },
  item: { authors: "Top authors", reposters: "Top reposters" },
  reposter: { authors: "Whom they repost", items: "Items they repost" },
};

export function Entity({ place, service, stream }) {
  const path = pathOf(`${place.view}s`, place.id ?? "");
  const query = { board: place.board, model: place.model };
  const { data: entity, error } = useAnswer(path, query, useCalmed(stream.status?.version, REFRESH_MS));
  useTitle(entity?.name ?? place.id ?? place.view);
  if (!entity || !stream.status) return html`<div class="card"><${Pending} error=${error} /></div>`;

  const { kind, name, history, community } = entity;
  const model = TWINS[history.model] ?? history.model;
  const roles = Object.entries(entity.roles);
  return html`
    <div class="heading">
      <div>
        <h1><bdi>${shortened(name)}</bdi></h1>
        <p>
          <span class="pill">${kind}</span>
          ${community && html`<a class="pill accent" href=${linkTo({ community: community.name, at: null })}>Community ${community.name}</a>`}
          ${entity.id !== name.toLowerCase() && entity.id !== name && html`<span>id <bdi>${entity.id}</bdi></span>`}
          ${entity.first_seen && html`<span>First seen ${moment(entity.first_seen)}</span><span>Last seen ${moment(entity.last_seen)}</span>`}
          ${place.at && html`<span class="fault">This page is of now, not of the time on the slider.</span>`}
        </p>
      </div>
      ${service.rights.includes("admin") && service.writable && html`<${Exclude} subject=${place.view} id=${entity.id} name=${name} />`}
    </div>
    <div class="detail">
      <div class="stack">
        <${Signal} entity=${entity} board=${place.board} />
        ${roles.map(([roleName, role]) => html`<${Why} key=${roleName} ...${{ name, roleName, role, model }} parameters=${stream.status.parameters} />`)}
        ${!roles.length && html`<div class="card"><${Empty}>It has no score now: no repost in the window counts for it.<//></div>`}
        ${(entity.spread.length > 0 || entity.withheld) && html`
          <${Card} title="Who spread it to whom" about="From authors on the left to their reposters on the right: the heaviest ties"
            actions=${!entity.withheld && html`<${Download} label="GraphML" path=${path} query=${{ ...query, format: "graphml" }} file="spread.graphml" />`}>
            ${entity.withheld ? html`<${Empty}>Who reposts what is not public. Enter the read token to see it.<//>` : html`<${Spread} entity=${entity} />`}
          <//>`}
      </div>
      <div class="stack">
        <${History} history=${history} />
        ${roles.length > 0 && html`<${Standings} roles=${roles} place=${place} model=${model} />`}
        <${Communities} entity=${entity} />
        ${entity.examples.length > 0 && html`<${Card} title="Example posts" about="Those whose reposts weigh the most">${entity.examples.map(example)}<//>`}
      </div>
    </div>
    <div class="partners">
      ${roles.flatMap(([roleName, role]) => Object.entries(role.top).map(([side, partners]) => html`
        <${Card} title=${PARTNERS[roleName][side]}>
          <${Bars} rows=${partners.map((one) => [html`<${Name} of=${side === "items" ? "item" : "user"} ...${one} />`, one.weight])} />
        <//>`))}
    </div>
    <${Fitted} path=${pathOf(`${place.view}s`, entity.id)} />`;
}

const example = (post) => html`
  <blockquote key=${post.id}>
    <p dir="auto">${post.text ?? html`<i>The stream gave no text for post ${post.id}.</i>`}</p>
    <small><${Name} of="user" ...${post.author} /> · ${moment(post.time)} · ${counted(post.reposts, "repost")}</small>
  </blockquote>`;

/** Says so if an item is rising, or a user is in a suspicious group. */
function Signal({ entity: { id, kind, version }, board }) {
  const list = kind === "user" ? "suspicious" : "rising";
  const rows = useAnswer(`top/${list}`, { board, k: 100 }, version).data?.results;
  const row = rows?.find((one) => (one.members ?? [one]).some((member) => member.id === id));
  const words = () => kind === "user"
    ? html`<b>In a suspicious group</b> of ${row.members.length}, with ${counted(Math.round(row.weight), "repost")} from only ${counted(row.reach, "account")}.`
    : html`<b>Rising, in ${ordinal(row.rank)} place:</b> ${counted(row.reach, "account")} used it lately, where ${number(Math.round(row.baseline))} would be usual.`;
  return row && html`<a class="card notice" href=${linkTo({ list, at: null })}>${words()}</a>`;
}

function History({ history }) {
  const lines = Object.entries(history.roles).map(([role, series]) => ({ label: ROLES[role].title, scores: series.score, ranks: series.rank }));
  return html`
    <${Card} title="History" about="Its score as each step ended, while it was in the top 100">
      ${lines.length
        ? html`<${Chart} times=${history.times} lines=${lines} height=${220} label="Score over time" />`
        : html`<${Empty}>It has not ended a step in the top 100.<//>`}
    <//>`;
}

const Standings = ({ roles, place, model }) => html`
  <${Card} title="Under each model">
    <div class="scroll"><table>
      <thead><tr><th>Model</th>${roles.map(([name]) => html`<th class="number">${ROLES[name].title}</th><th class="number">Rank</th>`)}</tr></thead>
      <tbody>
        ${Object.keys(roles[0][1].models).map((one) => html`
          <tr class=${one === model ? "chosen" : ""}>
            <td><a href=${linkTo({ view: place.view, id: place.id, model: one })} title=${MODELS[one]}>${one}</a></td>
            ${roles.map(([, { models }]) => html`<td class="number">${measure(models[one].score)}</td><td class="number">${number(models[one].rank)}</td>`)}
          </tr>`)}
      </tbody>
    </table></div>
  <//>`;

function Communities({ entity: { community, interests, spread_by_community: shares } }) {
  const divided = (title, about, rows) =>
    rows.length > 0 && html`<${Card} title=${title} about=${about}><${Bars} rows=${rows} whole=${1} shown=${percent} /><//>`;
  return [
    community && divided("Community", `Placed by ${community.placed_by}, with this confidence`, [[community.name, community.confidence]]),
    divided("Interests", null, interests.map(({ topic, share }) => [html`<span title=${topic}>${topic}</span>`, share])),
    divided("Spread by community", "Where its reposts come from", shares.map((one) => [one.community ?? "Not placed", one.share])),
  ];
}

/** What each published fit knows of it. */
function Fitted({ path }) {
  const { data: fits = [] } = useLoaded(async (options) => {
    const { models } = await get("models", {}, options);
    const answers = await Promise.allSettled(models.map(({ model }) => get(`models/${model}/${path}`, {}, options)));
    const isNew = (fit, table) => fit.model !== "communities" || !SHOWN_ABOVE.includes(table.title);
    return answers
      .flatMap(({ value: fit }) => (fit ? [{ ...fit, tables: fit.tables.filter((table) => isNew(fit, table)) }] : []))
      .filter((fit) => fit.tables.length);
  }, [path]);
  return fits.map((fit) => html`
    <div class="heading"><div><h2>From ${fit.model}</h2><p>Fitted ${moment(fit.fitted_at)}</p></div></div>
    <${Tables} ...${fit} />`);
}
