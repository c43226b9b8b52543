// The report's data, and what the reader has chosen: a view, a topic, an open document.

const data = {};
const state = {};
const watchers = [];

async function load() {
  const packed = atob(document.getElementById("data").textContent);
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = packed.charCodeAt(i);
  Object.assign(data, await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json());

  data.counts = data.run.counts ?? {};
  data.total = data.counts.documents ?? data.documents.length;
  data.topic = new Map(data.topics.map((topic) => [topic.topic, topic]));
  data.document = new Map(data.documents.map((doc) => [doc.id, doc]));
  data.inTreeOrder = [...data.topics].sort((a, b) => (a.path < b.path ? -1 : 1));
  data.topics.forEach((topic, i) => (topic.trend = data.timeline?.shares[i].map((share) => share / 10000)));
  for (const doc of data.documents) {
    doc.name = doc.title || doc.id;
    doc.shares = new Map(doc.memberships.sort((a, b) => b[1] - a[1]));
    doc.held = sum(doc.pieces.map(([, text]) => codePoints(text)));
  }
  const allEnd = (ending) => data.documents.every((doc) => !doc.time || doc.time.endsWith(ending));
  data.timeUnit = allEnd("-01-01T00:00:00") ? "Y" : allEnd("T00:00:00") ? "D" : "m";
}

// Offsets count code points, but JavaScript counts an emoji as two.
const codePoints = (text) => text.length - (text.match(/[\ud800-\udbff]/g)?.length ?? 0);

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
  apply({ view: asked.get("view") ?? "topics", topic, doc: data.document.get(asked.get("document")), at: undefined });
}
