// The five lists side by side, or one of them at length.

import { get, useLoaded } from "./api.js";
import { Chart, Sparkline } from "./charts.js";
import { MODELS } from "./controls.js";
import { counted, measure, moment, number, sentence, shortened } from "./format.js";
import { Card, Download, Empty, Name, Pending, html, useTitle } from "./parts.js";
import { choose, linkTo, queryOf } from "./place.js";

const { useLayoutEffect, useRef } = preactHooks;

const reposters = (row) => counted(row.reach, "reposter");

const LISTS = new Map(Object.entries({
  "viral-users": { title: "Viral users", of: "user", about: "Whose posts travel furthest", detail: reposters },
  "viral-items": { title: "Viral items", of: "item", about: "What is spreading most widely", detail: reposters },
  rising: {
    title: "Rising",
    of: "item",
    about: "Far more accounts than is usual for it",
    detail: (row) => `${counted(row.reach, "account")}, usually ${number(Math.round(row.baseline))}`,
  },
  "susceptible-users": { title: "Susceptible users", of: "user", about: "Who passes on the most", detail: (row) => counted(row.reach, "author") },
  suspicious: {
    title: "Suspicious groups",
    about: "Far more reposts than reach: a reason to look, not a verdict",
    detail: (row) => `${counted(Math.round(row.weight), "repost")} from ${counted(row.reach, "account")}`,
  },
}));

const LONG = 100;
const MOST = 1000;
const LEADERS = 5;
const GROUPS = 3;

const namesAt = (place) => (LISTS.has(place.list) ? [place.list] : [...LISTS.keys()]);
const mayRead = (name, rights) => name !== "susceptible-users" || rights.includes("susceptible");

/** The query for the lists that a place shows. */
export function wantedAt(place, rights) {
  const { board, model, kind, at, community } = place;
  const k = LISTS.has(place.list) ? (place.k ?? LONG) : 10;
  const list = namesAt(place).filter((name) => mayRead(name, rights));
  return { board, model, kind, at, community: at ? null : community, group: place.group !== "no", trend: true, k, list };
}

export function Lists({ place, service, stream, times }) {
  const { list: names, ...query } = wantedAt(place, service.rights);
  const past = useLoaded(async (options) => {
    if (!place.at) return undefined;
    const each = async (name) => [name.replace("-", "_"), await get(`top/${name}`, query, options)];
    return Object.fromEntries(await Promise.all(names.map(each)));
  }, [queryOf(query)]);
  // The lists on show stay until the next ones come, so that the page does not jump.
  const shown = useRef();
  const refused = place.at ? past.error : stream.error?.status ? stream.error : stream.status?.reason && new Error(stream.status.reason);
  shown.current = refused ? undefined : ((place.at ? past.data : stream.top) ?? shown.current);
  const topOf = (name) => shown.current?.[name.replace("-", "_")];
  const alone = LISTS.has(place.list);
  useTitle(alone ? LISTS.get(place.list).title : "Lists");

  const card = (name) => html`<${List} name=${name} top=${topOf(name)} query=${query} alone=${alone} allowed=${names.includes(name)} error=${refused} />`;
  if (alone) return card(place.list);
  return html`
    <div class="lists">
      ${["viral-users", "viral-items", "rising", "susceptible-users"].map(card)}
      <div class="stack">
        <${Leaders} top=${topOf("viral-items")} times=${times} />
        ${card("suspicious")}
      </div>
    </div>`;
}

function List({ name, top, query, alone, allowed, error }) {
  const list = LISTS.get(name);
  const rows = top?.results.slice(0, alone || list.of ? undefined : GROUPS) ?? [];
  const actions = rows.length > 0 && html`
    <${Download} label="CSV" path="top/${name}" query=${{ ...query, k: MOST, trend: null, format: "csv" }} file="${name}.csv" />
    ${!alone && html`<a class="button quiet" href=${linkTo({ list: name })} aria-label="All of ${list.title}">All</a>`}`;
  const scored = alone && top && MODELS[top.model] && name.includes("-") ? `. ${MODELS[top.model]}.` : "";
  return html`
    <${Card} id=${name} class="list ${alone ? "alone" : ""}" title=${list.title} about=${list.about + scored} actions=${actions}>
      ${!allowed ? html`<${Empty}>This list is not public. Enter the read token to see it.<//>`
        : !top ? html`<${Pending} error=${error} />`
        : !rows.length ? html`<${Empty}>${sentence(top.note)}<//>`
        : html`<${Rows} list=${list} rows=${rows} since=${top.compared_with} />`}
      ${alone && top?.total > rows.length && html`<button class="more" onClick=${() => choose({ k: MOST }, { replace: true })}>Show all ${number(top.total)}</button>`}
    <//>`;
}

function Rows({ list, rows, since }) {
  const box = useRef();
  const tops = useRef(new Map());
  useLayoutEffect(() => {
    const before = tops.current;
    tops.current = new Map([...box.current.children].map((row) => [row, row.offsetTop]));
    if (matchMedia("(prefers-reduced-motion)").matches) return;
    for (const [row, top] of tops.current) {
      const moved = (before.get(row) ?? top) - top;
      if (moved) row.animate({ translate: [`0 ${moved}px`, "0 0"] }, { duration: 350, easing: "ease-out" });
    }
  }, [JSON.stringify(rows.map((row) => row.id))]);

  const one = (row) => html`
    <li key=${row.id}>
      <span class="rank">${row.rank}</span>
      <div class="who">
        ${row.members ? html`<div class="members">${row.members.map((member) => html`<${Name} of="user" ...${member} />`)}</div>` : html`<${Name} of=${list.of} ...${row} />`}
        <small>${list.detail(row)}${row.grouped && html` · with ${row.grouped.map((item) => html`<${Name} of="item" ...${item} />${" "}`)}`}</small>
      </div>
      <${Sparkline} scores=${[...row.trend, row.score]} />
      <div class="figures"><b class="score">${measure(row.score)}</b>${since && html`<${Change} places=${row.change} since=${since} />`}</div>
    </li>`;
  return html`<ol class="rows" ref=${box}>${rows.map(one)}</ol>`;
}

function Change({ places, since }) {
  const [tone, mark, words] =
    places == null ? ["new", "new", "Not in the top 100 at"]
    : places > 0 ? ["up", `▲ ${places}`, `Up ${counted(places, "place")} since`]
    : places < 0 ? ["down", `▼ ${-places}`, `Down ${counted(-places, "place")} since`]
    : ["", "–", "No change since"];
  const label = `${words} ${moment(since)}`;
  return html`<small class="change ${tone}" role="img" aria-label=${label} title=${label}>${mark}</small>`;
}

function Leaders({ top, times }) {
  const rows = top?.results.slice(0, LEADERS) ?? [];
  const steps = rows[0]?.trend.length ?? 0;
  const began = Date.parse(top?.compared_with ?? top?.as_of);
  const earlier = times.filter((time) => Date.parse(time) <= began && time !== top.as_of).slice(-steps);
  const lines = rows.map((row) => ({ label: shortened(row.name), scores: [...row.trend.slice(-earlier.length), row.score] }));
  return html`
    <${Card} id="leaders" title="The leading items" about="How the top five came to be there">
      ${steps && earlier.length
        ? html`<${Chart} times=${[...earlier, top.as_of]} lines=${lines} height=${250} label="Recent scores of the leading items" />`
        : html`<${Empty}>The chart begins once a step with viral items has ended.<//>`}
    <//>`;
}
