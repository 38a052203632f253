//! A picture in box-drawing characters: one cell for each row and column, whatever its size.

use haloscope_ide::{Picture, TileKind};

/// By the walls that meet there: up 1, down 2, left 4, right 8.
const JUNCTIONS: [char; 16] = [' ', '│', '│', '│', '─', '┘', '┐', '┤', '─', '└', '┌', '├', '─', '┴', '┬', '┼'];

pub(super) fn draw(picture: &Picture) -> String {
    let (grid, [row_edges, column_edges]) = (picture.grid(), &picture.edges);
    let label = |kind: TileKind| match kind {
        TileKind::Block(rank) => rank.to_string(),
        TileKind::Overlap => "overlap".to_owned(),
        TileKind::Gap => "gap".to_owned(),
    };
    let texts = grid.iter().flatten().map(|&kind| label(kind)).chain(column_edges.iter().map(u64::to_string));
    let width = texts.map(|text| text.len()).max().unwrap_or(0) + 2;
    let margin = if picture.has_rows { row_edges[grid.len()].to_string().len() + 1 } else { 0 };
    // Counted from 1, so that row and column 0 lie outside.
    let at = |row: usize, column: usize| grid.get(row.checked_sub(1)?)?.get(column.checked_sub(1)?).copied();
    let has_wall_right = |row, column| at(row, column) != at(row, column + 1);
    let has_wall_below = |row, column| at(row, column) != at(row + 1, column);

    let mut text = " ".repeat(margin);
    text.extend(column_edges.iter().map(|edge| format!("{edge:<width$} ")));
    for (row, edge) in row_edges.iter().enumerate() {
        if row > 0 {
            text += &format!("\n{:margin$}│", "");
            for column in 1..column_edges.len() {
                let is_corner = has_wall_below(row - 1, column) && has_wall_right(row, column - 1);
                let name = at(row, column).filter(|_| is_corner).map(label).unwrap_or_default();
                text += &format!("{name:^width$}{}", if has_wall_right(row, column) { '│' } else { ' ' });
            }
        }
        text += &format!("\n{:>margin$}", if picture.has_rows { format!("{edge} ") } else { String::new() });
        for column in 0..column_edges.len() {
            let walls = [
                has_wall_right(row, column),
                has_wall_right(row + 1, column),
                has_wall_below(row, column),
                has_wall_below(row, column + 1),
            ];
            text.push(JUNCTIONS[walls.iter().rev().fold(0, |index, &wall| index * 2 + usize::from(wall))]);
            text += &if walls[3] { "─" } else { " " }.repeat(width);
        }
    }
    format!("{text}\n{}\n", picture.caption)
}
