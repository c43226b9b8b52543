// The frame of the page: its heading and its views.

function topicsView() {
  return h("div.explore", topicList(), h("div.stack", topicCard(), documentList()));
}

function summary() {
  const { inputs = [], created } = data.run;
  const { words, segments, memberships } = data.counts;
  const names = inputs
    .slice(0, 2)
    .map((name) => name.split(/[\\/]/).findLast(Boolean))
    .join(", ");
  const facts = [
    inputs.length > 2 ? `${names} and ${count(inputs.length - 2)} more` : names,
    words && `${compact(words)} words`,
    segments && plural(segments, "passage"),
    memberships && `${(memberships / data.total).toFixed(1)} topics a document`,
    created && `segspark, ${moment(created, "D")}`,
  ];
  return dotted(facts);
}

function notice() {
  const [warnings, rejected] = [data.run.warnings?.length, data.counts.rejected];
  const parts = [warnings && plural(warnings, "warning"), rejected && plural(rejected, "rejected record")].filter(
    Boolean,
  );
  return parts.length > 0 && h("button.notice", { onclick: () => go({ view: "run" }) }, parts.join(", "));
}

function start() {
  const views = {
    topics: ["Topics", topicsView],
    ...(data.timeline && { time: ["Over time", timeView] }),
    related: ["Relations", relatedView],
    run: ["Run", runView],
  };
  const tabs = Object.entries(views).map(([view, [name]]) =>
    h("button", { value: view, onclick: () => go({ view }) }, name),
  );
  const title = h("h1", `${plural(data.topics.length, "topic")} in ${plural(data.total, "document")}`);
  const main = h("main");
  const dialog = reader();
  fill(document.body, h("header.top", h("div", title, note(summary(), notice())), h("nav", tabs)), main, dialog);

  const built = {};
  watch(["view"], () => {
    const view = Object.hasOwn(views, state.view) ? state.view : "topics";
    tabs.forEach((tab) => tab.setAttribute("aria-current", tab.value === view));
    fill(main, (built[view] ??= views[view][1]()));
  });
  readAddress();
  addEventListener("popstate", readAddress);
}

load().then(start);
