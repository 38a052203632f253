//! A plane of an array, as tiles on a grid of its blocks' edges. The text, the SVG and the editor all draw this.

use serde::Serialize;

use crate::array::{Array, Blocks, part};
use crate::neighbours::Finder;
use crate::region::{self, Interval};

#[derive(Debug, Serialize)]
pub struct Picture {
    /// Which dimensions run down and across, where the plane lies, and whether only a corner is shown.
    pub caption: String,
    /// The edges of the rows and of the columns, in cells. An array of one dimension has the one row `[0, 1]`.
    pub edges: [Vec<u64>; 2],
    pub has_rows: bool,
    /// The blocks, and over them the flaws.
    pub tiles: Vec<Tile>,
}

#[derive(Debug, Serialize)]
pub struct Tile {
    #[serde(flatten)]
    pub kind: TileKind,
    /// The first and the last edge, as indices.
    pub rows: [usize; 2],
    pub columns: [usize; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", content = "rank", rename_all = "lowercase")]
pub enum TileKind {
    Block(u64),
    Overlap,
    Gap,
}

impl Picture {
    /// With at most `most` rows and columns. `None` for an array that is local or has no cells.
    pub fn of(array: &Array, most: usize) -> Option<Picture> {
        if array.is_local || array.global_dims.contains(&0) {
            return None;
        }
        let all_edges: Vec<_> = (0..array.global_dims.len()).map(|axis| edges(array, axis, most)).collect();
        let mut axes: Vec<_> = (0..all_edges.len()).collect();
        axes.sort_by_key(|&axis| std::cmp::Reverse(all_edges[axis].len()));
        axes.truncate(2);
        axes.sort_unstable();

        // The plane goes through the first flaw, and the window moves there.
        let tiling = &array.tiling;
        let flaw = tiling.overlaps.first().map(|own| &own.cells).or(tiling.gaps.first().map(|(cells, _)| cells));
        let focus = |axis: usize| flaw.map_or(0, |cells| cells[axis].start);
        let mut window: Vec<_> =
            (0..all_edges.len()).map(|axis| Interval { start: focus(axis), end: focus(axis) + 1 }).collect();
        let mut edges = [vec![0, 1], vec![0, 1]];
        for (&axis, own) in axes.iter().rev().zip(edges.iter_mut().rev()) {
            *own = around(&all_edges[axis], focus(axis), most);
            window[axis] = Interval { start: own[0], end: own[own.len() - 1] };
        }
        let mut picture =
            Picture { caption: caption(array, &axes, &window), edges, has_rows: axes.len() == 2, tiles: Vec::new() };
        for rank in Finder::of(array).ranks_in(&window, usize::MAX)? {
            let shown = region::common(&array.block(rank), &window);
            let along = |side: usize, axis: usize| {
                [shown[axis].start, shown[axis].end].map(|edge| picture.edges[side].partition_point(|&own| own < edge))
            };
            let (rows, columns) =
                (if picture.has_rows { along(0, axes[0]) } else { [0, 1] }, along(1, axes[axes.len() - 1]));
            picture.tiles.push(Tile { kind: TileKind::Block(rank), rows, columns });
        }
        picture.add_flaws();
        Some(picture)
    }

    /// What lies on top in each row and column.
    pub fn grid(&self) -> Vec<Vec<TileKind>> {
        let mut grid = vec![vec![TileKind::Gap; self.edges[1].len() - 1]; self.edges[0].len() - 1];
        for tile in self.tiles.iter().filter(|tile| matches!(tile.kind, TileKind::Block(_))) {
            for cell in
                grid[tile.rows[0]..tile.rows[1]].iter_mut().flat_map(|row| &mut row[tile.columns[0]..tile.columns[1]])
            {
                *cell = if *cell == TileKind::Gap { tile.kind } else { TileKind::Overlap };
            }
        }
        grid
    }

    fn add_flaws(&mut self) {
        let grid = self.grid();
        // A block that others hide in full would only weigh the picture down.
        self.tiles.retain(|tile| {
            grid[tile.rows[0]..tile.rows[1]]
                .iter()
                .any(|row| row[tile.columns[0]..tile.columns[1]].contains(&tile.kind))
        });
        for (row, kinds) in grid.into_iter().enumerate() {
            let flaws = kinds.into_iter().enumerate().filter(|(_, kind)| !matches!(kind, TileKind::Block(_)));
            self.tiles.extend(flaws.map(|(column, kind)| Tile {
                kind,
                rows: [row, row + 1],
                columns: [column, column + 1],
            }));
        }
    }
}

/// Where the blocks start and end in one dimension, in order. Of a regular decomposition, only the first `most` parts.
fn edges(array: &Array, axis: usize, most: usize) -> Vec<u64> {
    let cells = array.global_dims[axis];
    let mut edges: Vec<_> = match &array.blocks {
        Blocks::Regular(parts) => {
            (0..parts[axis]).take(most).map(|index| part(cells, parts[axis], index).end).collect()
        }
        Blocks::Listed(blocks, _) => blocks
            .iter()
            .filter(|own| !region::is_empty(own))
            .flat_map(|own| [own[axis].start, own[axis].end])
            .collect(),
    };
    edges.push(0);
    edges.sort_unstable();
    edges.dedup();
    edges
}

/// The edges of at most `most` intervals, with `cell` near their middle.
fn around(edges: &[u64], cell: u64, most: usize) -> Vec<u64> {
    let first =
        edges.partition_point(|&edge| edge < cell).saturating_sub(most / 2).min(edges.len().saturating_sub(most + 1));
    edges[first..].iter().copied().take(most + 1).collect()
}

fn caption(array: &Array, axes: &[usize], window: &[Interval]) -> String {
    let describe = |(axis, shown): (usize, &Interval)| {
        let direction = if axes.last() == Some(&axis) { "across" } else { "down" };
        let place = match (axes.contains(&axis), shown.size() == array.global_dims[axis]) {
            (false, _) => format!("at {}", shown.start),
            (true, true) => direction.to_owned(),
            (true, false) => format!("{direction} (only {} to {})", shown.start, shown.end - 1),
        };
        format!("dimension {} {place}", axis + 1)
    };
    window.iter().enumerate().map(describe).collect::<Vec<_>>().join(", ")
}
