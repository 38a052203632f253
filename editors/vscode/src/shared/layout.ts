// The answer of `haloscope.layout`, as far as the panel shows it.

import type { Finding } from "./reports";

type Pair = [number, number];

export interface Tile {
  kind: "block" | "overlap" | "gap";
  rank?: number;
  /** The first and the last edge, as indices. */
  rows: Pair;
  columns: Pair;
}

export interface Picture {
  caption: string;
  edges: [rows: number[], columns: number[]];
  has_rows: boolean;
  tiles: Tile[];
}

export interface Block {
  rank: number;
  offsets: number[];
  dims: number[];
  bytes: number;
  neighbours?: number[];
  halo_bytes?: number;
}

export interface Variable {
  adios_type: string;
  global_dims: number[];
  bytes: number;
  local: boolean;
  imbalance: number | null;
  halo?: Pair[];
  halo_bytes?: number;
  block_count: number;
  /** The first ones. */
  blocks: Block[];
  picture?: Picture;
}

export interface Model {
  group: string;
  procs: number;
  bytes_per_step: number;
  variables: Record<string, Variable>;
}

/** A model that cannot be read in full has only its diagnostics. */
export type Layout = (Model | { variables?: undefined }) & { kernels: string[]; diagnostics: Finding[] };
