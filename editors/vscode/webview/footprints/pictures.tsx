// A footprint seen from above, and from the side.

import type { Footprint, Triple } from "../../src/shared/reports";
import { signed } from "../format";

/** How many cells a picture has on each side of its centre. */
export interface Reach {
  horizontal: number;
  vertical: number;
}

/** Beyond this, a grid is too large to read. */
const LARGEST_REACH = 8;
const CELL = 18;
const MARGIN = { left: 22, bottom: 15 };

type Point = [x: number, y: number];

function reachOf({ reads, writes }: Footprint): Reach {
  const offsets = [...reads, ...writes];
  return {
    horizontal: Math.max(0, ...offsets.flatMap(([i, j]) => [Math.abs(i), Math.abs(j)])),
    vertical: Math.max(0, ...offsets.map(([, , k]) => Math.abs(k))),
  };
}

function isDrawable({ horizontal, vertical }: Reach): boolean {
  return Math.max(horizontal, vertical) <= LARGEST_REACH;
}

/** One size for all of a kernel's pictures, so that they compare at a glance. */
export function commonReach(footprints: Footprint[]): Reach {
  const reaches = footprints.map(reachOf).filter(isDrawable);
  const horizontal = Math.max(1, ...reaches.map((reach) => reach.horizontal));
  return { horizontal, vertical: Math.max(horizontal, ...reaches.map((reach) => reach.vertical)) };
}

/** That of the I–J grid and the K column together, in pixels. */
export function picturesWidth({ horizontal }: Reach): number {
  return 2 * MARGIN.left + (2 * horizontal + 2) * CELL;
}

export function Pictures({ footprint, axes, reach }: { footprint: Footprint; axes: string[] | null; reach: Reach }) {
  if (!isDrawable(reachOf(footprint))) return <p class="muted">This footprint is too wide to draw.</p>;
  const has = (axis: string) => axes?.includes(axis) ?? true;
  const seen = (project: (offset: Triple) => Point) => ({
    reads: distinct(footprint.reads.map(project)),
    writes: distinct(footprint.writes.map(project)),
  });
  return (
    <div class="pictures">
      {(has("I") || has("J")) && (
        <Grid caption="I →, J ↑" reach={[reach.horizontal, reach.horizontal]} {...seen(([i, j]) => [i, j])} />
      )}
      {has("K") && <Grid caption="K ↑" reach={[0, reach.vertical]} {...seen(([, , k]) => [0, k])} />}
    </div>
  );
}

function distinct(points: Point[]): Point[] {
  return [...new Map(points.map((point) => [point.join(), point])).values()];
}

interface GridProps {
  caption: string;
  reach: Point;
  reads: Point[];
  writes: Point[];
}

function Grid({ caption, reach: [reachX, reachY], reads, writes }: GridProps) {
  const [columns, rows] = [offsetsWithin(reachX), offsetsWithin(reachY)];
  const centreX = (x: number) => MARGIN.left + (x + reachX + 0.5) * CELL;
  const centreY = (y: number) => (reachY - y + 0.5) * CELL;
  const cell = (kind: string, [x, y]: Point) => (
    <rect
      key={`${x},${y}`}
      class={kind}
      x={centreX(x) - CELL / 2 + 1}
      y={centreY(y) - CELL / 2 + 1}
      width={CELL - 2}
      height={CELL - 2}
      rx={2}
    />
  );
  return (
    <figure>
      <svg
        role="img"
        aria-label={`${caption}: ${reads.length} read, ${writes.length} written`}
        width={MARGIN.left + columns.length * CELL}
        height={rows.length * CELL + MARGIN.bottom}
      >
        <g>{rows.flatMap((y) => columns.map((x) => cell("empty", [x, y])))}</g>
        <g>{reads.map((point) => cell("read", point))}</g>
        {cell("centre", [0, 0])}
        {writes.map(([x, y]) => (
          <circle key={`${x},${y}`} class="write" cx={centreX(x)} cy={centreY(y)} r={CELL / 3.4} />
        ))}
        <g class="ticks">
          {rows.map((y) => (
            <text key={y} x={MARGIN.left / 2} y={centreY(y)}>
              {signed(y)}
            </text>
          ))}
        </g>
        <g class="ticks">
          {reachX > 0 &&
            columns.map((x) => (
              <text key={x} x={centreX(x)} y={rows.length * CELL + MARGIN.bottom / 2}>
                {signed(x)}
              </text>
            ))}
        </g>
      </svg>
      <figcaption>{caption}</figcaption>
    </figure>
  );
}

function offsetsWithin(reach: number): number[] {
  return Array.from({ length: 2 * reach + 1 }, (_, index) => index - reach);
}

/** Reads and writes differ in shape too, for those who cannot tell the colours apart. */
export function Legend() {
  const square = (kind: string) => <rect class={kind} x={1} y={1} width={10} height={10} rx={2} />;
  const marks = {
    read: square("read"),
    written: <circle class="write" cx={6} cy={6} r={5} />,
    "computed point": square("centre"),
  };
  return (
    <span class="legend muted">
      {Object.entries(marks).map(([label, mark]) => (
        <span key={label}>
          <svg width={12} height={12} aria-hidden="true">
            {mark}
          </svg>
          {label}
        </span>
      ))}
    </span>
  );
}
