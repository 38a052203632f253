//! The size of a stencil's tiles, where the launch gives none.

use crate::schedule::Tiling;

/// What a tile should keep in the cache: half of a small second level.
const CACHED_BYTES: i64 = 256 << 10;
/// Shorter rows cost more in their loops' starts and halos than they save.
const SHORTEST_ROW: i64 = 128;
/// A tile has so many rows for each one that is computed twice.
const ROWS_PER_OVERLAP: i64 = 4;

fn parts(whole: i64, part: i64) -> i64 {
    (whole + part - 1) / part
}

pub(super) fn choose(tiling: &Tiling, domain: [i64; 3], threads: i64) -> [i64; 3] {
    let [ni, nj, nk] = domain.map(|size| size.max(1));
    let column = tiling.kept[1].saturating_mul(nk).saturating_add(tiling.kept[0]).max(1);
    let fewest_rows = (tiling.overlap[1] * ROWS_PER_OVERLAP).clamp(1, nj);
    let longest = (CACHED_BYTES / column / (fewest_rows + tiling.overlap[1])).max(SHORTEST_ROW);
    let in_i = (parts(parts(ni, parts(ni, longest)), 16) * 16).min(ni);
    let rows = match tiling.splits_levels || tiling.overlap[1] > 0 {
        true => (CACHED_BYTES / column / in_i - tiling.overlap[1]).clamp(fewest_rows, nj),
        false => 1,
    };
    let in_k = if tiling.splits_levels && !tiling.revisits_levels { 1 } else { nk };
    // Every thread gets the same number of tiles, unless there are so many that one more does not matter.
    let (others, wanted) = (parts(ni, in_i) * parts(nk, in_k), parts(nj, rows));
    let is_even = |&count: &i64| count * others % threads == 0 || count * others >= 16 * threads;
    let in_j = parts(nj, (wanted..nj).find(is_even).unwrap_or(nj));
    let in_plane = parts(ni, in_i) * parts(nj, in_j);
    let in_k = if tiling.splits_levels { in_k.min(parts(nk, parts(threads, in_plane))) } else { nk };
    [in_i, in_j, in_k]
}
