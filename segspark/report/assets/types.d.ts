// The data that the Python modules above this folder write, and the page's state. Offsets count code points.

type Child = Node | string | number | false | null | undefined | Child[];
type Attributes = Record<string, unknown>;

interface Span {
  start: number;
  end: number;
}

interface Topic {
  topic: number;
  label: string;
  colour: string;
  terms: string[];
  share: number;
  documents: number;
  passages: number;
  path: string;
  guided?: boolean;
  parent?: number | null;
  examples: (Span & { doc_id: string; text: string })[];
  partners: [topic: number, both: number][];
  /** Its mean share in each period, and in each group. */
  trend: number[];
  byGroup: number[];
}

/** A document's line in the list. `starts` and `topics` are the runs of its strip. Topics that overlap share a start. */
interface Doc {
  id: string;
  title: string | null;
  time: string | null;
  group?: string | null;
  length: number;
  held: number;
  picked?: boolean;
  memberships: [topic: number, share: number, start: number | null, end: number | null][];
  starts: number[];
  topics: number[];
  pack: string;
  slot: number;
}

/**
 * What is loaded to read or search a document. `starts`, `ends`, `topics` and `scores` are its passages, which are cut
 * so that any two coincide or lie apart.
 */
interface Content {
  source: string | null;
  columns: [name: string, value: string][];
  headings: [start: number, end: number, level: number][];
  pieces: [start: number, text: string][];
  starts: number[];
  ends: number[];
  topics: number[];
  scores: number[];
}

/** A topic that an edit ended. */
interface Former {
  topic: number;
  label: string;
  fate: "split" | "merged" | "dropped";
  into: number[];
}

interface CurvePoint {
  k: number;
  cohesion: number;
  gain: number;
}

/** run.json */
interface Run {
  command?: string;
  created?: string;
  segspark?: string;
  language?: string;
  inputs: string[];
  engine?: { name: string; partitions: number };
  model?: { checksum: string };
  counts?: Record<string, number>;
  settings: Record<string, unknown>;
  versions?: Record<string, string>;
  fit?: Record<string, number>;
  drift?: Record<string, number>;
  rejected_reasons?: Record<string, number>;
  warnings?: string[];
  stages?: { name: string; seconds: number; jobs: number }[];
  k_curve?: CurvePoint[];
  guided?: unknown[];
  previous?: { continued: number[]; new: number[]; ended: { topic: number; label: string }[] };
  edits?: { former: Former[] };
}

interface Timeline {
  step: [size: number, unit: string];
  starts: string[];
  documents: number[];
  shares: number[][];
  strays: number;
}

interface Groups {
  column: string;
  count: number;
  names: (string | null)[];
  documents: number[];
  shares: number[][];
  refused?: string;
}

interface Outline {
  run: Run;
  topics: Topic[];
  timeline: Timeline | null;
  groups: Groups | null;
  /** The most documents that a full report holds, if this is one. */
  limit?: number;
  rejected: { source: string; line: number | null; doc_id: string | null; reason: string }[];
}

/** A word or phrase of a query. A match must not have a letter before it, or after it, where these say so. */
interface Term {
  pattern: RegExp;
  wholeStart: boolean;
  wholeEnd: boolean;
}

/** `inTitle` counts terms, and `spots` are the places of the matches in the strip, from 0 to 1. */
interface Hit {
  inTitle: number;
  matches: number;
  spots: number[];
}

/** A search of the text, which has gone through `done` of `total` packs, of which `failed` did not load. */
interface Search {
  terms: Term[];
  hits: Map<Doc, Hit>;
  done: number;
  total: number;
  failed: number;
}

/** A span with the topics that it shows. */
interface Place extends Span {
  topics: Topic[];
}

/** A part of the reader's text. Without a `write`, it stands for text that the report does not hold. */
interface Block extends Span {
  element: HTMLElement;
  write?: (matches: Span[]) => void;
}

interface Correction {
  name?: string;
  mergeInto?: number;
  parts?: number;
  drop?: boolean;
}

interface State {
  view: string;
  /** The chosen topic, and a second one that the documents must have too. */
  topic?: Topic;
  second?: Topic;
  /** A place among the groups. */
  group?: number;
  /** What was typed to search the topics, and the text. */
  find: string;
  query: string;
  order: string;
  search?: Search;
  /** The open document, and an offset in it. */
  doc?: Doc;
  at?: number;
  /** The reader's own choice of topic: null for none, and undefined for that of the list. */
  lit?: Topic | null;
  /** How many lists of documents have been loaded. */
  listed: number;
  /** Why a list did not load, and what the address names that is not here. */
  lost?: string;
  trouble?: string;
  corrections: Map<number, Correction>;
}
