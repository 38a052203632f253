// What the extension and its panels say to each other.

import type { Layout } from "./layout";
import type { Executor, Kernel, Place, Refusal, RunReport, Triple } from "./reports";

/** The user's choices for a run. */
export interface Launch {
  executor: string;
  /** Null leaves it to the server. */
  domain: Triple | null;
  verify: boolean;
  /** As `--arg` takes them. */
  args: Record<string, string>;
}

export type Outcome =
  | { kind: "running" }
  | { kind: "cancelled" }
  | { kind: "failed"; message: string }
  | { kind: "refused"; refusal: Refusal }
  | { kind: "finished"; report: RunReport };

export interface FootprintPage {
  page: "footprints";
  kernel: Kernel;
  /** Set while the source does not yield the kernel, as when it is half typed. */
  stale: boolean;
}

export interface RunPage {
  page: "run";
  kernel: Kernel;
  executors: Executor[];
  launch: Launch;
  outcome: Outcome;
}

export interface LayoutPage {
  page: "layout";
  layout: Layout;
  /** Set while the model cannot be read in full. */
  stale: boolean;
}

export type Page = FootprintPage | LayoutPage | RunPage;

export type PanelMessage =
  { kind: "ready" } | { kind: "reveal"; place: Place } | { kind: "run"; launch: Launch } | { kind: "cancel" };
