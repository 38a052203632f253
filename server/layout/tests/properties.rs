//! Random decompositions, held against a count of every cell.

use std::collections::{BTreeMap, BTreeSet};

use haloscope_ir::FileId;
use haloscope_layout::{Array, Detail, Halo, Interval, Model, Report, TileKind, read, rules};
use haloscope_source::SourceFile;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

type Block = Vec<Interval>;
type Cell = Vec<u64>;

fn model_of(language: &str, shape: &str) -> Model {
    let text = format!("lang: {language}\nprocs: 9999\ngroup: g\nvariables:\n- {{name: a, type: real, {shape}}}\n");
    let reading = read(&SourceFile::new(FileId(0), "m.yaml".into(), text)).unwrap();
    assert!(reading.diagnostics.is_empty(), "{:?}", reading.diagnostics);
    reading.model.unwrap()
}

fn listed(blocks: &[Block]) -> Model {
    let pairs = |block: &Block| block.iter().map(|own| [own.start as i64, own.end as i64 - 1]).collect::<Vec<_>>();
    model_of("C", &format!("decomposition: {:?}", blocks.iter().map(pairs).collect::<Vec<_>>()))
}

fn array(model: &Model) -> &Array {
    model.variables[0].array().unwrap()
}

fn blocks_of(model: &Model) -> Vec<Block> {
    (0..array(model).block_count).map(|rank| array(model).block(rank).to_vec()).collect()
}

/// With the last dimension fastest.
fn cells(block: &[Interval]) -> Vec<Cell> {
    let extend = |cells: Vec<Cell>, own: &Interval| {
        cells.iter().flat_map(|cell| (own.start..own.end).map(move |index| [cell, &[index][..]].concat())).collect()
    };
    block.iter().fold(vec![Vec::new()], extend)
}

fn whole(dims: &[u64]) -> Block {
    dims.iter().map(|&end| Interval { start: 0, end }).collect()
}

fn owners(blocks: &[Block], dims: &[u64]) -> BTreeMap<Cell, Vec<u64>> {
    let mut owners: BTreeMap<_, _> = cells(&whole(dims)).into_iter().map(|cell| (cell, Vec::new())).collect();
    for (rank, block) in (0..).zip(blocks) {
        cells(block).iter().for_each(|cell| owners.get_mut(cell).unwrap().push(rank));
    }
    owners
}

/// The global dimensions and the parts. There may be more parts than cells.
fn draw_regular(random: &mut Pcg64, ndim: usize) -> [Vec<u64>; 2] {
    let (most_cells, most_parts) = [(30, 8), (12, 5), (7, 3), (5, 3), (4, 2)][ndim - 1];
    [most_cells, most_parts].map(|most| (0..ndim).map(|_| random.random_range(1..=most)).collect())
}

fn regular(language: &str, [dims, parts]: &[Vec<u64>; 2]) -> Model {
    model_of(language, &format!("global-dims: {dims:?}, decomp-procs: {parts:?}"))
}

/// Cuts a random block in two, again and again.
fn draw_irregular(random: &mut Pcg64, dims: &[u64]) -> Vec<Block> {
    let mut blocks = vec![whole(dims)];
    for _ in 0..40 {
        let (index, axis) = (random.random_range(0..blocks.len()), random.random_range(0..dims.len()));
        let (mut upper, own) = (blocks[index].clone(), blocks[index][axis]);
        if own.size() > 1 {
            upper[axis].start = random.random_range(own.start + 1..own.end);
            blocks[index][axis].end = upper[axis].start;
            blocks.push(upper);
        }
    }
    blocks
}

#[test]
fn regular_decompositions_tile_their_array() {
    let mut random = Pcg64::seed_from_u64(1);
    for round in 0..200 {
        let (written, language) = (draw_regular(&mut random, round % 5 + 1), ["C", "Fortran"][round % 2]);
        let model = regular(language, &written);
        let [dims, parts] = written.map(|own| if language == "C" { own } else { own.into_iter().rev().collect() });
        let blocks = blocks_of(&model);
        assert_eq!(array(&model).global_dims, dims);
        assert!(owners(&blocks, &dims).values().all(|ranks| ranks.len() == 1), "{dims:?} {parts:?}");
        let size = |axis: usize, index| dims[axis] / parts[axis] + u64::from(index < dims[axis] % parts[axis]);
        let part = |(axis, &index): (usize, &u64)| {
            let start = (0..index).map(|before| size(axis, before)).sum();
            Interval { start, end: start + size(axis, index) }
        };
        let expected: Vec<Block> =
            cells(&whole(&parts)).iter().map(|place| place.iter().enumerate().map(part).collect()).collect();
        assert_eq!(blocks, expected);
        assert!(array(&listed(&blocks)).is_tiled() && rules::check(&model).is_empty());
    }
}

#[test]
fn moving_any_one_edge_gives_an_overlap_or_a_gap_at_the_right_cells() {
    let (mut random, mut overlaps, mut gaps) = (Pcg64::seed_from_u64(2), 0, 0);
    for round in 0..30 {
        let ndim = round % 5 + 1;
        let exact = blocks_of(&regular("C", &draw_regular(&mut random, ndim)));
        let edges = cells(&whole(&[exact.len() as u64, ndim as u64, 2, 2]));
        for edge in edges {
            let mut blocks = exact.clone();
            let own = &mut blocks[edge[0] as usize][edge[1] as usize];
            let end = if edge[2] == 0 { &mut own.start } else { &mut own.end };
            let Some(moved) = end.checked_add_signed(if edge[3] == 0 { -1 } else { 1 }) else { continue };
            *end = moved;
            if own.start > own.end {
                continue;
            }
            let model = listed(&blocks);
            if array(&model).is_local {
                continue;
            }
            let (tiling, owners) = (&array(&model).tiling, owners(&blocks, &array(&model).global_dims));
            let counted = |is_wanted: fn(usize) -> bool| -> BTreeSet<_> {
                owners.iter().filter(|(_, ranks)| is_wanted(ranks.len())).map(|(cell, _)| cell.clone()).collect()
            };
            let (shared, missing) = (counted(|count| count > 1), counted(|count| count == 0));
            let found: BTreeSet<_> = tiling.overlaps.iter().flat_map(|overlap| cells(&overlap.cells)).collect();
            assert_eq!(found, shared, "{blocks:?}");
            assert!(tiling.overlaps.iter().all(|own| owners[&cells(&own.cells)[0]] == own.ranks));
            // An outer edge that moves outwards can leave more gaps than are listed.
            let found: BTreeSet<_> = tiling.gaps.iter().flat_map(|(gap, _)| cells(gap)).collect();
            assert!(found == missing || tiling.gaps.len() == 4 && found.is_subset(&missing), "{blocks:?}");
            let codes: Vec<_> = rules::check(&model).iter().map(|own| own.rule.name).collect();
            let reported = ["block-overlap", "block-gap"].map(|code| codes.contains(&code));
            assert_eq!(reported, [!shared.is_empty(), !missing.is_empty()]);
            (overlaps, gaps) = (overlaps + tiling.overlaps.len(), gaps + tiling.gaps.len());
        }
    }
    assert!(overlaps > 200 && gaps > 200, "{overlaps} {gaps}");
}

#[test]
fn flaws_among_random_blocks_are_real_and_are_in_the_picture() {
    let mut random = Pcg64::seed_from_u64(3);
    for round in 0..300 {
        let mut interval = || {
            let start = random.random_range(0..5);
            Interval { start, end: start + random.random_range(1..5) }
        };
        let blocks: Vec<Block> = (0..3 + round % 7).map(|_| (0..1 + round % 3).map(|_| interval()).collect()).collect();
        let model = listed(&blocks);
        let (array, owners) = (array(&model), owners(&blocks, &array(&model).global_dims));
        let Some(picture) = haloscope_layout::Picture::of(array, 3) else { continue };
        assert_eq!(array.tiling.gaps.is_empty(), owners.values().all(|ranks| !ranks.is_empty()));
        assert_eq!(array.tiling.overlaps.is_empty(), owners.values().all(|ranks| ranks.len() < 2));
        assert!(array.tiling.gaps.iter().flat_map(|(gap, _)| cells(gap)).all(|cell| owners[&cell].is_empty()));
        for overlap in &array.tiling.overlaps {
            assert!(
                cells(&overlap.cells).iter().all(|cell| overlap.ranks.iter().all(|own| owners[cell].contains(own)))
            );
        }
        assert_eq!(picture.tiles.iter().all(|tile| matches!(tile.kind, TileKind::Block(_))), array.is_tiled());
    }
}

#[test]
fn halo_bytes_and_neighbours_equal_a_count_of_every_cell() {
    let mut random = Pcg64::seed_from_u64(4);
    for round in 0..100 {
        let drawn = draw_regular(&mut random, round % 5 + 1);
        let dims = &drawn[0];
        let model = if round % 2 == 0 { regular("C", &drawn) } else { listed(&draw_irregular(&mut random, dims)) };
        let halo = Halo(dims.iter().map(|_| [random.random_range(0..4), random.random_range(0..3)]).collect());
        let report = Report::of(&model, |_| Some(halo.clone()), Detail { blocks: u64::MAX, picture: None }).unwrap();
        let (blocks, variable) = (blocks_of(&model), &report.variables["a"]);
        let owners = owners(&blocks, dims);
        for (block, reported) in blocks.iter().zip(&variable.blocks) {
            let own = cells(block);
            let reaches = |from: &Cell, to: &Cell| {
                (0..dims.len())
                    .all(|axis| from[axis] <= to[axis] + halo.0[axis][0] && to[axis] <= from[axis] + halo.0[axis][1])
            };
            let read = owners.iter().filter(|(cell, _)| own.iter().any(|from| reaches(from, cell)));
            let senders: Vec<_> = read.map(|(_, ranks)| ranks[0]).filter(|&rank| rank != reported.rank).collect();
            assert_eq!(reported.halo_bytes, Some(4 * senders.len() as u64), "{blocks:?} {halo:?}");
            assert_eq!(reported.neighbours, Some(Vec::from_iter(BTreeSet::from_iter(senders))));
        }
        assert_eq!(variable.halo_bytes, variable.blocks.iter().map(|block| block.halo_bytes).sum());

        let is_thin = |block: &Block| {
            let mut sizes = block.iter().map(|own| own.size()).zip(dims).zip(&halo.0);
            !cells(block).is_empty()
                && sizes.any(|((size, &all), widths)| size < all && size < widths[0].max(widths[1]))
        };
        assert_eq!(rules::check_halo(&model.variables[0], &halo, "k").is_some(), blocks.iter().any(is_thin));
    }
}

#[test]
fn a_pinwheel_has_no_straight_cut_and_still_tiles() {
    let model =
        model_of("C", "decomposition: [[[0,0],[0,1]], [[0,1],[2,2]], [[2,2],[1,2]], [[1,2],[0,0]], [[1,1],[1,1]]]");
    assert!(array(&model).is_tiled());
}
