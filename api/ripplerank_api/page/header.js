// The top of every view: navigation, search, the theme and the token.

import { get, token, useCalmed, useLoaded } from "./api.js";
import { number, sentence } from "./format.js";
import { Card, Dialog, Icon, Name, html, submitted } from "./parts.js";
import { linkTo } from "./place.js";

const { useEffect, useRef, useState } = preactHooks;

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";

function switchTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || preferred) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", (root.dataset.theme = next === preferred ? "" : next));
}

export function Header({ place, rights = [] }) {
  const [asking, setAsking] = useState(false);
  const tabs = { Lists: undefined, Models: "models", Predict: "predict", ...(rights.includes("admin") && { Exclusions: "exclusions" }) };
  const tab = ([label, view]) => html`<a href=${linkTo({ view })} aria-current=${place.view === view ? "page" : null}>${label}</a>`;
  return html`
    <header class="masthead">
      <a class="brand" href=${linkTo({ at: null })}><img src="page/icon.svg" alt="" />ripplerank</a>
      <nav aria-label="Views">${Object.entries(tabs).map(tab)}</nav>
      ${rights.length > 0 && html`<${Search} board=${place.board} />`}
      <div class="actions">
        <button class="quiet" aria-label="Switch theme" title="Switch theme" onClick=${switchTheme}><${Icon} name="theme" /></button>
        <button class="quiet" aria-label="Enter a token" title="Enter a token" onClick=${() => setAsking(true)}><${Icon} name="key" /></button>
      </div>
      ${asking && html`
        <${Dialog} title="Access" verb="Use token" act=${signIn} close=${() => setAsking(false)}>
          <p>Your rights: ${rights.join(", ") || "none"}. A token is kept in this tab only. Leave it empty to sign out.</p>
          <${TokenField} />
        <//>`}
    </header>`;
}

const TokenField = () => html`<label>Token<input name="secret" type="password" autocomplete="off" pattern="[ -~]*" /></label>`;

async function signIn({ secret }) {
  token.set(secret.trim());
  location.reload();
}

export const SignIn = () => html`
  <${Card} class="narrow" title="This service needs a token" about="Ask its operator for the read token. It is kept in this tab only.">
    <form onSubmit=${submitted(signIn)}>
      <${TokenField} />
      ${token.get() && html`<span class="fault" role="alert">That token does not allow reading.</span>`}
      <button class="primary">Use token</button>
    </form>
  <//>`;

function Search({ board }) {
  const [text, setText] = useState("");
  const [open, setOpen] = useState(false);
  const box = useRef();
  const q = useCalmed(text.trim(), 250);
  const { data, error } = useLoaded(async (options) => q && { q, ...(await get("search", { q, board }, options)) }, [q, board]);
  const stops = () => [...box.current.querySelectorAll("input, a")];

  useEffect(() => {
    const focus = (event) => {
      if (event.key !== "/" || event.target.matches("input, textarea")) return;
      event.preventDefault();
      stops()[0].focus();
    };
    const leave = (event) => setOpen(box.current.contains(event.target) && !(event.type === "click" && event.target.closest("a")));
    addEventListener("keydown", focus);
    for (const type of ["click", "focusin"]) addEventListener(type, leave);
  }, []);

  function steer(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) stops().at((stops().indexOf(event.target) + step) % stops().length).focus();
    else if (event.key === "Escape") stops()[0].focus(), setOpen(false);
    else if (event.key === "Enter" && event.target.matches("input") && data?.q === text.trim()) stops()[1]?.click();
    else return;
    event.preventDefault();
  }

  const group = (title, of, rows) =>
    rows.length > 0 && html`<h3>${title}</h3><ul>${rows.map((row) => html`<li key=${row.id}><${Name} of=${of} ...${row} /><small>${number(row.weight)}</small></li>`)}</ul>`;
  const found = data && (data.users.length || data.items.length
    ? [group("Users", "user", data.users), group("Items", "item", data.items)]
    : html`<p>No live user or item matches.</p>`);
  return html`
    <div class="search" role="search" ref=${box} onKeyDown=${steer}>
      <${Icon} name="search" />
      <input type="search" aria-label="Search" placeholder="Search users and items" maxlength="200" autocomplete="off"
        value=${text} onInput=${(event) => (setText(event.target.value), setOpen(true))} />
      <kbd aria-hidden="true">/</kbd>
      ${open && text && (found || error) && html`<div class="matches">${error ? html`<p>${sentence(error.message)}</p>` : found}</div>`}
    </div>`;
}
