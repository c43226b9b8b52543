// What the user has chosen, and who draws it.

/** @type {State} */
export const state = {
  view: "topics",
  find: "",
  tree: "",
  query: "",
  order: "",
  groupOrder: "",
  listed: 0,
  corrections: new Map(),
};

/** @type {[(keyof State)[], () => void][]} */
const watchers = [];

/** Runs `draw` now, and whenever one of the keys changes. @param {(keyof State)[]} keys @param {() => void} draw */
export function watch(keys, draw) {
  watchers.push([keys, draw]);
  draw();
}

/** @param {Partial<State>} changes */
export function apply(changes) {
  const before = { ...state };
  Object.assign(state, changes);
  const due = watchers.filter(([keys]) => keys.some((key) => before[key] !== state[key]));
  for (const [, draw] of due) draw();
}

/** The one or two topics that the documents must have. */
export const chosenTopics = () => [state.topic, state.second].filter((topic) => topic !== undefined);
