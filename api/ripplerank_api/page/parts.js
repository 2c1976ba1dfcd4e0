// The small pieces that every view is made of. Templates put values in as text, never as markup.

import { download } from "./api.js";
import { measure, sentence, shortened } from "./format.js";
import { linkTo } from "./place.js";

const { useEffect, useRef, useState } = preactHooks;

export const html = htm.bind(preact.h);

const ICONS = {
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM20 20l-4-4",
  theme: "M20 14.5A8 8 0 0 1 9.5 4 8 8 0 1 0 20 14.5z",
  key: "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM11.5 12.5 20 4M16.5 7.5l3 3",
  save: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
};

export const Icon = ({ name }) => html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;

/** A link to a user or an item. <bdi> keeps a right-to-left name from turning its neighbours. */
export const Name = ({ of, id, name }) =>
  html`<a class="name" href=${linkTo({ view: of, id })} title=${name}><bdi>${shortened(name)}</bdi></a>`;

export const Card = ({ title, about, actions, children, class: more = "", ...rest }) => html`
  <section class="card ${more}" aria-label=${title} ...${rest}>
    <header>
      <div><h2>${title}</h2>${about && html`<p>${about}</p>`}</div>
      ${actions && html`<div class="actions">${actions}</div>`}
    </header>
    ${children}
  </section>`;

export const Empty = ({ children }) => html`<p class="empty">${children}</p>`;

/** Stands in for an answer that has failed or is yet to come. */
export const Pending = ({ error }) =>
  error ? html`<p class="empty" role="alert">${sentence(error.message)}</p>` : html`<p class="empty loading">Loading…</p>`;

export const Bar = ({ share }) => html`<span class="bar"><i style=${{ width: `${100 * share}%` }} /></span>`;

/** Rows of `[label, value]`, each with a bar in proportion to `whole`, or else to the largest. */
export function Bars({ rows, whole = Math.max(...rows.map(([, value]) => value)), shown = measure }) {
  const row = ([label, value]) => html`<li><span>${label}</span><${Bar} share=${value / whole} /><b>${shown(value)}</b></li>`;
  return html`<ul class="bars">${rows.map(row)}</ul>`;
}

export const Facts = ({ facts }) =>
  html`<dl class="facts">${Object.entries(facts).map(([term, value]) => value != null && html`<div><dt>${term}</dt><dd>${value}</dd></div>`)}</dl>`;

/** Gives a function that does `act`, and what went wrong when it last did. */
export function useAction(act) {
  const [error, setError] = useState();
  const run = (...values) => act(...values).then(() => setError(), setError);
  return [run, error && html`<span class="fault" role="alert">${sentence(error.message)}</span>`];
}

export function Download({ label, path, query, file }) {
  const [save, fault] = useAction(() => download(path, query, file));
  return html`${fault}<button class="quiet" onClick=${save}><${Icon} name="save" />${label}</button>`;
}

export const submitted = (act) => (event) => {
  event.preventDefault();
  act(Object.fromEntries(new FormData(event.target)));
};

/** A form in a modal dialog. `act` is given its fields. */
export function Dialog({ title, verb, act, close, children }) {
  const dialog = useRef();
  const [run, fault] = useAction(async (fields) => (await act(fields), dialog.current?.close()));
  useEffect(() => dialog.current.showModal(), []);
  return html`
    <dialog ref=${dialog} onClose=${close} aria-label=${title}>
      <form onSubmit=${submitted(run)}>
        <h2>${title}</h2>
        ${children}${fault}
        <div class="actions">
          <button type="button" onClick=${() => dialog.current.close()}>Cancel</button>
          <button class="primary">${verb}</button>
        </div>
      </form>
    </dialog>`;
}

export const useTitle = (title) => useEffect(() => void (document.title = `${title} · ripplerank`), [title]);
