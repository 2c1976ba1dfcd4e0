// Where the reader is. All of it is in the URL's query, so that every view can be shared.

const { useEffect, useState } = preactHooks;

const KEPT = ["board", "model", "kind", "community", "group", "at"]; // from one view to the next

const here = () => Object.fromEntries(new URLSearchParams(location.search));

export function queryOf(values) {
  const pairs = Object.entries(values).flatMap(([key, value]) => [value].flat().map((one) => [key, one]));
  return new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")).toString();
}

/** The address of another view, with the reader's choices kept. */
export function linkTo(view = {}) {
  const place = here();
  return `./?${queryOf({ ...Object.fromEntries(KEPT.map((key) => [key, place[key]])), ...view })}`;
}

export function go(address, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const choose = (changes, options) => go(`./?${queryOf({ ...here(), ...changes })}`, options);

export function usePlace() {
  const [place, setPlace] = useState(here);
  useEffect(() => {
    addEventListener("popstate", () => setPlace(here()));
    addEventListener("click", (event) => {
      const link = event.target.closest("a[href^='./']");
      if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      go(link.href);
      scrollTo(0, 0);
      document.querySelector("main").focus({ preventScroll: true });
    });
  }, []);
  return place;
}
