import { interpolateViridis } from "d3-scale-chromatic";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Slice } from "../../src/shared/reports";
import { number } from "../format";

const SCALE_STOPS = Array.from({ length: 11 }, (_, step) => interpolateViridis(step / 10));

/** One level of an output, with I running right and J up. A cell that is not finite is left to the hatching behind. */
export function HeatMap({ name, slice }: { name: string; slice: Slice }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [pointed, setPointed] = useState<number | null>();
  const rows = useMemo(() => slice.values.toReversed(), [slice]);
  const range = useMemo(() => rangeOf(rows), [rows]);
  const [width, height] = [rows[0]?.length ?? 0, rows.length];

  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (context) paint(context, rows, range);
  }, [rows, range]);

  const point = (event: MouseEvent) => {
    const { clientWidth, clientHeight } = event.currentTarget as HTMLElement;
    const row = rows[Math.floor((event.offsetY / clientHeight) * height)];
    setPointed(row?.[Math.floor((event.offsetX / clientWidth) * width)]);
  };

  return (
    <figure class="heat-map">
      <canvas
        ref={canvas}
        width={width}
        height={height}
        style={{ aspectRatio: Math.min(Math.max(width / height, 0.75), 2) }}
        role="img"
        aria-label={`Heat map of ${name}`}
        onMouseMove={point}
        onMouseLeave={() => setPointed(undefined)}
      />
      {range && (
        <>
          <div class="scale" style={{ background: `linear-gradient(to top, ${SCALE_STOPS.join()})` }} />
          <div class="scale-ends muted">
            <span>{number(range.high, 3)}</span>
            <span>{number(range.low, 3)}</span>
          </div>
        </>
      )}
      <figcaption>
        <span>I →, J ↑{slice.level !== null && `, level ${slice.level}`}</span>
        {pointed !== undefined && <output>{number(pointed, 6)}</output>}
      </figcaption>
    </figure>
  );
}

interface Range {
  low: number;
  high: number;
}

function rangeOf(rows: Slice["values"]): Range | undefined {
  const finite = rows.flat().filter((value) => value !== null);
  return finite.length > 0 ? { low: Math.min(...finite), high: Math.max(...finite) } : undefined;
}

function paint(context: CanvasRenderingContext2D, rows: Slice["values"], range: Range | undefined): void {
  context.reset();
  if (!range) return;
  const { low, high } = range;
  rows.forEach((row, y) => {
    row.forEach((value, x) => {
      if (value === null) return;
      context.fillStyle = interpolateViridis(high > low ? (value - low) / (high - low) : 0.5);
      context.fillRect(x, y, 1, 1);
    });
  });
}
