//! Every array's picture in one SVG, with its blocks to scale along each side.

use haloscope_ide::{LayoutReport, Picture, TileKind, dims_text};

const WIDTH: f64 = 720.0;
const MARGIN: f64 = 72.0;
const TITLE_HEIGHT: f64 = 72.0;
const STRIP_HEIGHT: f64 = 48.0;
const HEIGHTS: [f64; 2] = [160.0, 540.0];
/// Of a character, and of a line.
const LETTER: [f64; 2] = [7.5, 14.0];

const STYLE: &str = "text{font:12px sans-serif;fill:#222}.name{font-size:15px;font-weight:bold}\
                     .middle{text-anchor:middle}.end{text-anchor:end}rect.tile{stroke:#445;stroke-width:.75}";

pub fn layout_svg(report: &LayoutReport) -> String {
    let (mut body, mut top) = (String::new(), 0.0);
    for (name, array) in &report.variables {
        let Some(picture) = &array.picture else { continue };
        let title = escaped(&format!("{name}: {}, in {} blocks", dims_text(&array.global_dims), array.block_count));
        let (drawing, height) = drawing(picture);
        body += &format!(
            "<g transform=\"translate({MARGIN} {})\">\n<text y=\"-44\" class=\"name\">{title}</text>\n\
             <text y=\"-27\">{}</text>\n{drawing}</g>\n",
            top + TITLE_HEIGHT,
            picture.caption
        );
        top += TITLE_HEIGHT + height;
    }
    if body.is_empty() {
        body = "<text x=\"20\" y=\"20\">The model has no array that is split over ranks.</text>\n".to_owned();
    }
    let (width, height) = (WIDTH + 2.0 * MARGIN, top + 32.0);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\">\n\
         <title>{}</title>\n<style>{STYLE}</style>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{body}</svg>\n",
        escaped(&report.group)
    )
}

/// With its height.
fn drawing(picture: &Picture) -> (String, f64) {
    let [row_edges, column_edges] = &picture.edges;
    let extent = |edges: &[u64]| (edges[edges.len() - 1] - edges[0]) as f64;
    let true_height = WIDTH * extent(row_edges) / extent(column_edges);
    let height = if picture.has_rows { true_height.clamp(HEIGHTS[0], HEIGHTS[1]).round() } else { STRIP_HEIGHT };
    let scaled = |edges: &[u64], length: f64| -> Vec<_> {
        edges.iter().map(|edge| (edge - edges[0]) as f64 / extent(edges) * length).collect()
    };
    let (ys, xs) = (scaled(row_edges, height), scaled(column_edges, WIDTH));
    let mut svg = String::new();
    for tile in &picture.tiles {
        let ([y, bottom], [x, right]) = (tile.rows.map(|edge| ys[edge]), tile.columns.map(|edge| xs[edge]));
        let (label, fill) = match tile.kind {
            // Steps of the golden angle keep neighbours apart, and these hues leave red to the flaws.
            TileKind::Block(rank) => (rank.to_string(), format!("hsl({},55%,85%)", 60 + rank % 220 * 137 % 220)),
            TileKind::Overlap => ("overlap".to_owned(), "#f66".to_owned()),
            TileKind::Gap => ("gap".to_owned(), "#fff".to_owned()),
        };
        let (wide, high) = (right - x, bottom - y);
        svg += &format!(
            "<rect class=\"tile\" x=\"{x:.1}\" y=\"{y:.1}\" width=\"{wide:.1}\" height=\"{high:.1}\" fill=\"{fill}\">\
             <title>{label}</title></rect>\n"
        );
        if wide >= LETTER[0] * label.len() as f64 && high >= LETTER[1] {
            svg += &text("middle", x + wide / 2.0, y + high / 2.0 + 4.0, &label);
        }
    }
    let digits = column_edges[column_edges.len() - 1].to_string().len() as f64;
    svg.extend(spaced(column_edges, &xs, LETTER[0] * (digits + 1.0)).map(|(edge, x)| text("middle", x, -6.0, &edge)));
    let rows = spaced(row_edges, &ys, LETTER[1]).filter(|_| picture.has_rows);
    svg.extend(rows.map(|(edge, y)| text("end", -6.0, y + 4.0, &edge)));
    (svg, height)
}

/// The edges that have room for a label, with their places.
fn spaced(edges: &[u64], places: &[f64], room: f64) -> impl Iterator<Item = (String, f64)> {
    let mut last = f64::NEG_INFINITY;
    let has_room = move |&(_, &place): &(&u64, &f64)| {
        let fits = place - last >= room;
        last = if fits { place } else { last };
        fits
    };
    edges.iter().zip(places).filter(has_room).map(|(edge, &place)| (edge.to_string(), place))
}

fn text(class: &str, x: f64, y: f64, content: &str) -> String {
    format!("<text class=\"{class}\" x=\"{x:.1}\" y=\"{y:.1}\">{content}</text>\n")
}

fn escaped(text: &str) -> String {
    super::printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
