// Numbers and types as text.

import type { Field } from "../src/shared/reports";

const MINUS = "−";

/** To `digits` significant digits. Null stands for a number that is not finite. */
export function number(value: number | null, digits = 4): string {
  if (value === null) return "not finite";
  const isPlain = value === 0 || (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e6);
  const text = isPlain ? String(Number(value.toPrecision(digits))) : value.toExponential(digits - 1);
  return text.replace(/^-/, MINUS);
}

export function count(value: number): string {
  return value.toLocaleString("en");
}

export function signed(offset: number): string {
  if (offset === 0) return "0";
  return offset > 0 ? `+${offset}` : `${MINUS}${-offset}`;
}

export function duration(milliseconds: number): string {
  if (milliseconds < 1) return `${number(milliseconds * 1000, 3)} µs`;
  return milliseconds < 1000 ? `${number(milliseconds, 3)} ms` : `${number(milliseconds / 1000, 3)} s`;
}

/** As in `float64[I, J, K][3]` or `float64(klon, 0:klev)`. */
export function fieldType({ dtype, axes, data_dims, shape }: Field): string {
  const bracketed = [axes, data_dims].map((list) => (list?.length ? `[${list.join(", ")}]` : ""));
  return `${dtype ?? "?"}${bracketed.join("")}${shape ? `(${shape.join(", ")})` : ""}`;
}

export function bytes(size: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const step = Math.floor(Math.log2(Math.max(size, 1)) / 10);
  return `${Number((size / 1024 ** step).toFixed(2))} ${units[step] ?? ""}`;
}
