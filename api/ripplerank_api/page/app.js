// The frame of the page: who is reading, which view they are on, and the one stream that feeds it.

import { useAnswer, useStream } from "./api.js";
import { Controls, StatusLine } from "./controls.js";
import { Entity } from "./entity.js";
import { Exclusions } from "./exclusions.js";
import { Fits, Predict } from "./fits.js";
import { Header, SignIn } from "./header.js";
import { Lists, wantedAt } from "./lists.js";
import { Pending, html } from "./parts.js";
import { usePlace } from "./place.js";

const VIEWS = new Map(Object.entries({ user: Entity, item: Entity, models: Fits, predict: Predict, exclusions: Exclusions }));

function App() {
  const place = usePlace();
  const { data: service, error } = useAnswer("status");
  const locked = error?.status === 401 || error?.status === 403;
  return html`
    <${Header} place=${place} rights=${service?.rights} />
    <main tabindex="-1">
      ${service ? html`<${Board} key=${place.board} place=${place} service=${service} />` : locked ? html`<${SignIn} />` : html`<${Pending} error=${error} />`}
    </main>`;
}

function Board({ place, service }) {
  const View = VIEWS.get(place.view) ?? Lists;
  const follows = View === Lists && !place.at;
  const stream = useStream(follows ? wantedAt(place, service.rights) : { board: place.board, list: "viral-items", k: 1 });
  const { status } = stream;
  // Once a history is full its length stays the same, so the minute is a reason to ask again too.
  const steps = [status?.history_steps, status?.history_pending, status?.as_of?.slice(0, 16)];
  const times = useAnswer("history", { board: place.board }, ...steps).data?.times ?? [];
  const shared = { place, service, stream, times };
  return html`
    <div class="toolbar">
      <${StatusLine} ...${stream} past=${View === Lists && place.at} />
      ${(View === Lists || View === Entity) && html`<${Controls} ...${shared} lists=${View === Lists} />`}
    </div>
    <${View} key=${[place.view, place.id, place.list].join()} ...${shared} />`;
}

preact.render(html`<${App} />`, document.getElementById("app"));
