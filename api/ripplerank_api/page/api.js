// Talking to the REST API. Addresses are relative, so a proxy may put the service under any path.

import { queryOf } from "./place.js";

const { useEffect, useRef, useState } = preactHooks;

const RETRY_MS = 1500;
const SILENCE_MS = 15000; // the service sends a status every two seconds
const CALM_MS = 1000; // lists that move faster than this cannot be read

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => (value ? sessionStorage.setItem("token", value) : sessionStorage.removeItem("token")),
};

export const pathOf = (...parts) => parts.map(encodeURIComponent).join("/");

/** Rejects with an error that has the problem's `status`, which is 0 if nothing answered. */
export async function request(path, query = {}, { headers, ...options } = {}) {
  const bearer = token.get() && { Authorization: `Bearer ${token.get()}` };
  const failure = (status, detail) => Object.assign(new Error(detail), { status });
  const response = await fetch(`v1/${path}?${queryOf(query)}`, { ...options, headers: { ...headers, ...bearer } }).catch(
    () => Promise.reject(failure(0, "the service is not answering")),
  );
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw failure(response.status, problem.detail ?? `the service answered ${response.status}`);
}

export const get = async (...parts) => (await request(...parts)).json();

/** Saves an answer as a file. A plain link could not carry the token. */
export async function download(path, query, name) {
  const href = URL.createObjectURL(await (await request(path, query)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** What `load` gives, asked again when `inputs` change or while the service is away.
 * The last answer stands until the next one comes. */
export function useLoaded(load, inputs) {
  const [state, setState] = useState({});
  useEffect(() => {
    const ended = new AbortController();
    let timer;
    const attempt = async () => {
      try {
        const data = await load({ signal: ended.signal });
        if (!ended.signal.aborted) setState({ data });
      } catch (error) {
        if (ended.signal.aborted) return;
        setState((last) => ({ error, data: error.status ? undefined : last.data }));
        if (!error.status || error.status >= 500) timer = setTimeout(attempt, RETRY_MS);
      }
    };
    attempt();
    return () => (ended.abort(), clearTimeout(timer));
  }, inputs);
  return state;
}

export const useAnswer = (path, query = {}, ...inputs) =>
  useLoaded((options) => get(path, query, options), [path, queryOf(query), ...inputs]);

/** `value`, changing no more often than once in `ms`. */
export function useCalmed(value, ms = CALM_MS) {
  const [calm, setCalm] = useState(value);
  const changed = useRef(0);
  useEffect(() => {
    if (value === calm) return;
    const change = () => ((changed.current = performance.now()), setCalm(value));
    const timer = setTimeout(change, changed.current + ms - performance.now());
    return () => clearTimeout(timer);
  }, [value]);
  return calm;
}

/** The board's `status` and `top` lists, kept up to date. EventSource could not send the token. */
export function useStream(query) {
  const [state, setState] = useState({});
  const [hidden, setHidden] = useState(document.hidden);
  const key = queryOf(query);
  useEffect(() => document.addEventListener("visibilitychange", () => setHidden(document.hidden)), []);
  useEffect(() => {
    if (hidden) return; // a browser has only six connections for all its tabs
    const ended = new AbortController();
    const update = (news) => ended.signal.aborted || setState((last) => ({ ...last, ...news }));
    follow(query, ended.signal, {
      status: (status) => update({ status, error: undefined }),
      top: (lists) => update({ top: { key, lists } }),
      error: (error) => update({ error }),
    });
    return () => ended.abort();
  }, [key, hidden]);
  const calm = useCalmed(state.top);
  const top = calm?.key === key ? calm : state.top;
  return { ...state, top: top?.key === key ? top.lists : undefined };
}

async function follow(query, ended, on) {
  const headers = {};
  while (!ended.aborted) {
    const silent = new AbortController();
    let timer = setTimeout(() => silent.abort(), SILENCE_MS);
    try {
      const response = await request("live", query, { headers, signal: AbortSignal.any([ended, silent.signal]) });
      for await (const { event, id, data } of eventsOf(response)) {
        clearTimeout(timer);
        timer = setTimeout(() => silent.abort(), SILENCE_MS);
        if (id) headers["Last-Event-ID"] = id;
        if (data) on[event]?.(JSON.parse(data));
      }
      throw new Error("the stream has ended");
    } catch (error) {
      on.error(error);
    }
    clearTimeout(timer);
    await new Promise((resume) => setTimeout(resume, RETRY_MS * (0.5 + Math.random())));
  }
}

async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read()).done; ) {
    const blocks = (rest + part.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      yield Object.fromEntries(block.split("\n").map((line) => line.match(/^([^:]*):? ?(.*)$/s).slice(1)));
    }
  }
}
