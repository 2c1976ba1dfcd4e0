// Who spread it to whom: columns of accounts, joined by bands as wide as their reposts weigh.

import { number } from "./format.js";
import { Name, html } from "./parts.js";

const ROW = 24; // pixels
const AUTHORS = 6;
const EACH = 3; // reposters of one author of an item
const MOST = 14; // on either side of a user

const distinct = (edges, end) => [...new Map(edges.map((edge) => [edge[end].id, edge[end]])).values()];

/** The edges between each column and the next. The heaviest come first in `spread`. */
function stages({ id, kind, spread }) {
  const where = (end, who, most) => spread.filter((edge) => edge[end].id === who).slice(0, most);
  if (kind === "user") return [where("reposter", id, MOST), where("author", id, MOST)].filter((edges) => edges.length);
  return [distinct(spread, "author").slice(0, AUTHORS).flatMap((author) => where("author", author.id, EACH))];
}

export function Spread({ entity }) {
  const all = stages(entity);
  const columns = [distinct(all[0], "author"), ...all.map((edges) => distinct(edges, "reposter"))];
  const most = Math.max(...all.flat().map((edge) => edge.weight));
  const middle = (column, { id }) => (100 * (column.findIndex((one) => one.id === id) + 0.5)) / column.length;

  const names = (column) => html`<ul>${column.map((one) => html`<li key=${one.id}><${Name} of="user" ...${one} /></li>`)}</ul>`;
  const bands = (edges, at) => html`
    <svg viewBox="0 0 100 100" preserveAspectRatio="none">
      ${edges.map(({ author, reposter, weight }) => {
        const [from, to] = [middle(columns[at], author), middle(columns[at + 1], reposter)];
        return html`
          <path d="M0 ${from}C50 ${from} 50 ${to} 100 ${to}" stroke-width=${1 + (11 * weight) / most}>
            <title>${reposter.name} reposted ${author.name}: ${number(weight)}</title>
          </path>`;
      })}
    </svg>`;
  const height = `${ROW * Math.max(...columns.map((column) => column.length))}px`;
  return html`<div class="spread" style=${{ height }}>${names(columns[0])}${all.map((edges, at) => [bands(edges, at), names(columns[at + 1])])}</div>`;
}
