// One plane of an array, with its blocks to scale along each side.

import type { Block, Picture, Tile } from "../../src/shared/layout";
import { bytes } from "../format";

const WIDTH = 480;
const HEIGHT = { strip: 36, least: 100, most: 320 };
const LETTER = { width: 7.5, height: 14 };

export function Blocks({
  picture: { caption, edges, has_rows, tiles },
  blocks,
}: {
  picture: Picture;
  blocks: Block[];
}) {
  const [rows, columns] = edges;
  const trueHeight = (WIDTH * extent(rows)) / extent(columns);
  const height = has_rows ? Math.min(Math.max(trueHeight, HEIGHT.least), HEIGHT.most) : HEIGHT.strip;
  return (
    <figure>
      <svg class="blocks" role="img" aria-label={caption} viewBox={`-1 -1 ${WIDTH + 2} ${height + 2}`}>
        {tiles.map((tile) => {
          const [y, high] = placed(rows, tile.rows, height);
          const [x, wide] = placed(columns, tile.columns, WIDTH);
          const label = String(tile.rank ?? tile.kind);
          return (
            <g class={tile.kind}>
              <title>{describe(tile, blocks)}</title>
              <rect x={x} y={y} width={wide} height={high} />
              {wide >= LETTER.width * label.length && high >= LETTER.height && (
                <text x={x + wide / 2} y={y + high / 2}>
                  {label}
                </text>
              )}
            </g>
          );
        })}
      </svg>
      <figcaption>{caption}</figcaption>
    </figure>
  );
}

function extent(edges: number[]): number {
  return (edges.at(-1) ?? 0) - (edges[0] ?? 0);
}

function placed(edges: number[], [first, last]: [number, number], length: number): [start: number, size: number] {
  const at = (index: number) => (((edges[index] ?? 0) - (edges[0] ?? 0)) / extent(edges)) * length;
  return [at(first), at(last) - at(first)];
}

function describe({ kind, rank }: Tile, blocks: Block[]): string {
  if (rank === undefined) return kind === "gap" ? "No rank writes these cells" : "Several ranks write these cells";
  const block = blocks[rank];
  if (!block) return `Rank ${rank}`;
  const own = `Rank ${rank}: ${block.dims.join(" × ")} at ${block.offsets.join(", ")}, ${bytes(block.bytes)}`;
  if (!block.halo_bytes || !block.neighbours) return own;
  return `${own}\nReceives ${bytes(block.halo_bytes)} from ${block.neighbours.join(", ")}`;
}
