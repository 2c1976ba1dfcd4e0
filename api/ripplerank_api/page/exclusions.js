// For admins: excluding an account or an item, and undoing it.

import { pathOf, request, useAnswer } from "./api.js";
import { moment } from "./format.js";
import { Card, Dialog, Empty, Pending, html, useAction, useTitle } from "./parts.js";
import { go, linkTo } from "./place.js";

const { useState } = preactHooks;

const decide = (method, subject, id, query) => request(pathOf("exclusions", `${subject}s`, id), query, { method });

export function Exclude({ subject, id, name }) {
  const [asking, setAsking] = useState(false);
  const exclude = async (fields) => (await decide("PUT", subject, id, fields), go(linkTo({ view: "exclusions" })));
  return html`
    <button class="danger" onClick=${() => setAsking(true)}>Exclude…</button>
    ${asking && html`
      <${Dialog} title="Exclude this ${subject}?" verb="Exclude" act=${exclude} close=${() => setAsking(false)}>
        <p>Every board's scores become what they would be had <b><bdi>${name}</bdi></b> never appeared. You can undo it.</p>
        <label>Reason, for the audit trail<input name="reason" maxlength="1000" /></label>
      <//>`}`;
}

export function Exclusions({ stream }) {
  // A decision reaches the API's copy a moment later, and a status follows it.
  const { data, error } = useAnswer("exclusions", {}, stream.status);
  const [restore, fault] = useAction(({ subject, id }) => decide("DELETE", subject, id));
  useTitle("Exclusions");
  const row = (one) => html`
    <tr key=${one.subject + one.id}>
      <td><b><bdi>${one.id}</bdi></b></td><td>${one.subject}</td><td>${one.reason}</td><td>${moment(one.time)}</td><td>${one.by}</td>
      <td class="number"><button onClick=${() => restore(one)}>Restore</button></td>
    </tr>`;
  return html`
    <${Card} title="Exclusions" about="Accounts and items that no board counts" actions=${fault}>
      ${!data ? html`<${Pending} error=${error} />`
        : !data.length ? html`<${Empty}>Nothing is excluded. Exclude an account or an item from its own page.<//>`
        : html`<div class="scroll"><table>
            <thead><tr>${["Id", "Kind", "Reason", "Since", "By", ""].map((title) => html`<th>${title}</th>`)}</tr></thead>
            <tbody>${data.map(row)}</tbody>
          </table></div>`}
    <//>`;
}
