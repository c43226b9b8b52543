// The report's data, and what the reader has chosen: a `view`, a `topic`, an open `doc` and an offset `at`
// in it, and the words `sought` in the documents.

const data = {};
const state = { sought: [] };
const watchers = [];

function fromBase64(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

async function load() {
  const packed = new Response(fromBase64(document.getElementById("data").textContent));
  Object.assign(data, await new Response(packed.body.pipeThrough(new DecompressionStream("deflate"))).json());

  data.counts = data.run.counts ?? {};
  data.total = data.counts.documents ?? data.documents.length;
  data.topic = new Map(data.topics.map((topic) => [topic.topic, topic]));
  data.document = new Map(data.documents.map((doc) => [doc.id, doc]));
  data.topics.forEach((topic, i) => (topic.trend = data.timeline?.shares[i].map((share) => share / 10000)));
  for (const doc of data.documents) {
    doc.name = doc.title || doc.id;
    doc.shares = new Map(doc.memberships.sort((a, b) => b[1] - a[1]));
  }
  const allEnd = (ending) => data.documents.every((doc) => !doc.time || doc.time.endsWith(ending));
  data.timeUnit = allEnd("-01-01T00:00:00") ? "Y" : allEnd("T00:00:00") ? "D" : "m";
}

const byPath = (a, b) => (a.path < b.path ? -1 : 1);

// Runs `draw` now, and whenever one of the keys of the state changes.
function watch(keys, draw) {
  watchers.push([keys, draw]);
  draw();
}

function apply(changes) {
  const changed = Object.keys(changes).filter((key) => changes[key] !== state[key]);
  Object.assign(state, changes);
  for (const [keys, draw] of watchers) if (keys.some((key) => changed.includes(key))) draw();
}

// The address holds the state, so that Back works and a view can be linked to. A notebook's frame has no address.
function go(changes) {
  apply(changes);
  const pairs = Object.entries({ view: state.view, topic: state.topic?.topic, document: state.doc?.id });
  const hash = `#${new URLSearchParams(pairs.filter(([, value]) => value != null))}`;
  if (location.protocol !== "about:" && hash !== location.hash) history.pushState(null, "", hash);
}

function readAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const topic = data.topic.get(parseInt(asked.get("topic")));
  const doc = data.document.get(asked.get("document"));
  apply({ view: asked.get("view") ?? "topics", topic, doc, at: undefined });
}
