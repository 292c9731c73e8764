// What the runtime and testdeck say to each other, and the private parts of Playwright in use.
import type * as pw from "playwright-core";

export interface Plan {
  /** `observe` only reports how tests end. */
  mode: "heal" | "suggest" | "observe";
  binary: string;
  root: string;
  /** Each process appends its reports to a file of its own here. */
  spool: string;
  wait_ms: number;
  visual: string[];
  build: string | null;
  /** What earlier runs have fingerprinted, by the key of a sighting. */
  recorded: Record<string, { names: string[]; has_picture: boolean } | undefined>;
  /** On these pages, an earlier run of this build has healed a locator. */
  broken_pages: string[];
}

export interface PageNode {
  depth: number;
  tag?: string;
  text?: string;
  attributes?: [string, string][];
  bounds?: number[];
  is_hidden?: boolean;
  is_struck_out?: boolean;
  is_block?: boolean;
}

export interface Snapshot {
  nodes: PageNode[];
  marks: number[];
  test_id_attribute: string;
}

export interface Call {
  file: string;
  line: number;
  column: number;
}

/** One search in a chain of locators, with whatever narrows it. */
export interface Link {
  scope: Link | undefined;
  /** Between the scope's selector and this one's own. */
  joint: string;
  /** Of the whole chain so far. */
  selector: string;
  trace: { stack?: string };
}

/** A snapshot as the page gives it. It has no nodes if `signature` was known. */
export interface Capture {
  nodes: PageNode[];
  marks: number[];
  count: number;
  /** What the first element is called, and what its row says. */
  name: string;
  /** That, and whatever else would make it worth another fingerprint. */
  signature: string;
}

export type Usage = "fill" | "toggle" | "frame" | "assert" | "compare" | "list" | "other";

/** What a test wants of an element. */
export interface Purpose {
  usage: Usage;
  /** It only searches inside it. */
  is_scope?: boolean;
  /** The texts that it expects. */
  asserted?: string[];
}

export interface Picture {
  image: string;
  /** The element's left, top, width and height in the image. */
  outline: number[] | null;
}

export interface Place {
  selector: string;
  call: Call;
  page: string;
}

export interface Sighting extends Place {
  snapshot: Snapshot;
  key: string;
  name: string;
  is_list: boolean;
  was_prompt: boolean;
  picture: Picture | null;
}

export interface Question extends Place {
  own: string;
  purpose: Purpose;
  snapshot: Snapshot;
  unmasked: PageNode[] | null;
  /** The nodes that the locator finds now. */
  found: number[];
  build: string | null;
}

export interface Answer {
  nodes: number[];
  selectors: string[];
  /** Only the markup has changed, so the test may go on. */
  heals: boolean;
  is_known: boolean;
  is_plain: boolean;
  advice: unknown;
}

export interface Miss {
  advice: unknown;
  call: Call;
  purpose: Purpose;
  snapshot: Snapshot;
  /** The position of the answer's selector that the browser has confirmed. */
  chosen: number | null;
  was_used: boolean;
  /** The locator works, but finds another element than it did. */
  is_drift: boolean;
  picture: Picture | null;
}

/** A link that testdeck has been asked about. */
export interface Finding {
  link: Link;
  page: string;
  answer: Answer;
  miss: Miss;
  /** The confirmed selector, with its scope's. */
  selector: string | undefined;
}

export interface Test {
  runner: "playwright" | "cucumber" | "script";
  file: string;
  title: string;
  name: string;
  dir: string;
  options: string[];
}

export type Outcome = "passed" | "failed" | "skipped";

export interface Attempt {
  test: Test;
  /** By their key and signature. */
  sightings: Map<string, Sighting>;
  misses: Map<string, Miss>;
  responses: { request: string; ms: number }[];
  looks: Map<string, { selector: string; page: string; setup: string; image: string }>;
  typed: Set<string>;
  /** Milliseconds until the runner ends the test or its step. */
  timeLeft(): number;
  /** Raises the timeout. */
  extend(ms: number): void;
  /** Leaves time out of what the test has used, or counts it again if `ms` is negative. */
  discount(ms: number): void;
  /** Marks the test in the runner's own report. */
  noteHeal(text: string): void;
}

export interface Frame extends pw.Frame {
  _wrapApiCall<T>(call: () => Promise<T>, options: { internal: boolean }): Promise<T>;
  _timeout(options: object): number | { timeout: number };
}

export interface Locator extends pw.Locator {
  _frame: Frame;
  _selector: string;
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- it stands for any method at all
export type Method = (this: any, ...args: any[]) => any;
