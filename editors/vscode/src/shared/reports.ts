// The server's JSON, as far as the extension uses it. JSON has no NaN or infinity: such a number is null.

export type Access = "none" | "read" | "write" | "read_write";
export type Triple = [i: number, j: number, k: number];
export type Boundary = [below: number, above: number];

export interface Place {
  path: string;
  line: number;
}

/** One access in the chain that explains a boundary. */
export interface Step extends Place {
  name: string;
  offset: number;
}

export interface Footprint {
  reads: Triple[];
  writes: Triple[];
}

export interface Scalar {
  access: Access;
  dtype: string | null;
}

export interface Field extends Scalar {
  /** For I, J and K, or for each dimension of `shape`. */
  boundary: (Boundary | null)[];
  why: [below: Step[], above: Step[]][];
  axes: string[] | null;
  data_dims: number[] | null;
  shape?: string[];
  footprint: Footprint | null;
}

export interface Kernel extends Place {
  name: string;
  language: string;
  complete: boolean;
  unresolved: string[];
  fields: Record<string, Field>;
  parameters: Record<string, Scalar>;
  temporaries?: string[];
  min_k_size: number | null;
}

export interface Executor {
  name: string;
  available: boolean;
  device: string | null;
  reason: string | null;
}

export interface Finding extends Place {
  code: string;
  severity: "error" | "warning" | "hint";
  message: string;
  help: string | null;
  subject: string | null;
}

export interface Slice {
  level: number | null;
  /** Rows over J, each a list over I. */
  values: (number | null)[][];
}

export interface Output {
  min: number | null;
  max: number | null;
  mean: number | null;
  nan: number;
  slice?: Slice | null;
}

export interface Comparison {
  field: string;
  against: string;
  values: number;
  mismatches: number;
  max_abs_error: number | null;
  first_mismatch: { index: number[] } | null;
}

export interface Refusal {
  diagnostics: Finding[];
}

export interface RunReport {
  executor: string;
  device: string;
  domain: number[];
  cached: boolean;
  build_ms: number;
  median_ms: number;
  min_ms: number;
  gb_per_s: number | null;
  bandwidth_share: number | null;
  seed: number;
  generated: { fields: string[]; scalars: Record<string, number> };
  built_at: Place | null;
  outputs: Record<string, Output>;
  comparisons: Comparison[];
  diagnostics: Finding[];
}
