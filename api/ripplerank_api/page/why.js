// One score in plain words, and factor by factor.

import { MODELS } from "./controls.js";
import { counted, measure, number, ordinal, percent, sentence } from "./format.js";
import { Bar, Card, Facts, html } from "./parts.js";

export const ROLES = {
  author: { list: "viral users", title: "As an author", did: "was reposted by", whom: "account" },
  item: { list: "viral items", title: "As an item", did: "was reposted by", whom: "account" },
  reposter: { list: "susceptible users", title: "As a reposter", did: "reposted", whom: "author" },
};

const CAUSES = {
  author_rate: "the authors' own virality",
  item_rate: "the items' own virality",
  reposter_rate: "reposters who pass on anything",
  author_propagation_rank: "the authors' central place in the network",
  reposter_propagation_rank: "the reposters' central place in the network",
};

/** A factor's name, what it means here, and how to say that it cost the most. */
function described(factor, value, role, standing, { half_life, beta, cap }) {
  const side = factor.replace("breadth_of_", "");
  if (side !== factor) {
    const meaning = `Entropy ${number(role.entropies[side])} to the power ${beta}. It is 1 for an even spread over several ${side}.`;
    return [`Breadth over ${side}`, meaning, `the spread is narrow or uneven over ${side}`];
  }
  const causes = Object.entries(standing.discounted_by).filter(([, share]) => share >= 0.0005);
  const credited = causes.map(([cause, share]) => `${percent(share)} is put down to ${CAUSES[cause]}`).join(", and ");
  return {
    weight: ["Decayed count", `Each repost counts once for each of its items${half_life === "none" ? "" : `, and halves every ${half_life}`}.`],
    discount: ["Mutual dependency", sentence(credited || "next to nothing is put down to others"), "others would have brought much of that spread anyway"],
    guard: [
      "Guard",
      value < 1 ? `Capped: no account may add more than ${cap}.` : `Not capped: the score is within what its accounts may add, at most ${cap} each.`,
      "a few accounts did most of the reposting, and the guard caps them",
    ],
    per_post: ["Per post", "One over the decayed count of original posts.", "it took many posts"],
  }[factor];
}

export function Why({ name, roleName, role, model, parameters }) {
  const { list, title, did, whom } = ROLES[roleName];
  const standing = role.models[model];
  const guarded = roleName !== "reposter";
  let product = 1;
  const steps = Object.entries(standing.factors).filter(([factor]) => factor !== "guard" || guarded).map(([factor, value]) => {
    const [label, meaning, cost] = described(factor, value, role, standing, parameters);
    return { label, meaning, cost, value, left: (product *= value) };
  });
  const most = Math.max(...steps.map((step) => step.left));
  const [worst] = steps.filter((step) => step.cost && step.value < 0.95).sort((a, b) => a.value - b.value);
  const place = standing.rank ? `is ${ordinal(standing.rank)} among` : standing.score == null ? "has no score among" : "is below the top 1,000";
  const row = (label, meaning, figure, left) => html`
    <li><div><b>${label}</b><small>${meaning}</small></div><${Bar} share=${left / most} /><span>${figure}</span></li>`;
  return html`
    <${Card} class="why" title=${title} about="${model}: ${MODELS[model]?.toLowerCase()}">
      <p class="lead">
        <bdi>${name}</bdi> <b>${place} ${list}</b>${standing.score != null && `, with a score of ${measure(standing.score)}`}.
        ${" "}${roleName === "item" ? "It" : "This account"} ${did} ${counted(role.accounts, whom)}${Math.round(role.effective_accounts) < role.accounts && `, as good as ${counted(Math.round(role.effective_accounts), "equally active one")}`}.
        ${worst && ` What holds it back most is that ${worst.cost}.`}
        ${standing.score == null && " A ratio needs an original post in the window."}
      </p>
      ${steps.length > 0 && html`
        <ol class="factors">
          ${steps.map((step, at) => row(step.label, step.meaning, `${at ? "× " : ""}${measure(step.value)}`, step.left))}
          ${row("Score", "", `= ${measure(standing.score)}`, standing.score)}
        </ol>`}
      <${Facts} facts=${{
        Accounts: number(role.accounts),
        "Effective accounts": number(role.effective_accounts),
        "Propagation rank": role.propagation_rank == null ? null : number(role.propagation_rank),
        "Capped by the guard": !guarded ? null : role.capped ? "Yes" : "No",
      }} />
    <//>`;
}
