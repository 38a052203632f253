//! What `inspect` tells of a kernel, in any language.

use haloscope_analysis::{AccessKind, Footprint};
use haloscope_ir::Axis;
use indexmap::IndexMap;
use serde::Serialize;

/// The answer of `inspect`.
#[derive(Serialize)]
pub struct Inspection {
    pub kernels: Vec<KernelReport>,
}

#[derive(Serialize)]
pub struct KernelReport {
    pub name: String,
    pub path: String,
    pub line: usize,
    pub language: &'static str,
    pub complete: bool,
    pub fields: IndexMap<String, FieldReport>,
    pub parameters: IndexMap<String, ScalarReport>,
    pub unreferenced: Vec<String>,
    pub min_k_size: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temporaries: Option<Vec<String>>,
    /// What keeps it from being complete.
    pub unresolved: Vec<String>,
}

#[derive(Serialize)]
pub struct ScalarReport {
    pub access: AccessKind,
    pub dtype: Option<&'static str>,
}

#[derive(Serialize)]
pub struct FieldReport {
    pub access: AccessKind,
    /// For I, J and K, or for each dimension of `shape`.
    pub boundary: Vec<Option<[i64; 2]>>,
    pub axes: Option<Vec<String>>,
    pub data_dims: Option<Vec<u64>>,
    /// The dimensions as they are declared, in a language that has no axes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<Vec<String>>,
    pub dtype: Option<&'static str>,
    /// In a language that has reductions, the kind of those into this field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reduction: Option<Option<&'static str>>,
    /// For each side of each axis, the accesses that add up to the boundary, from the output to this field.
    pub why: Vec<[Vec<Step>; 2]>,
    pub footprint: Option<Footprint>,
}

#[derive(Serialize)]
pub struct Step {
    pub name: String,
    pub offset: i64,
    pub is_write: bool,
    pub path: String,
    pub line: usize,
}

impl ScalarReport {
    pub fn type_text(&self) -> &'static str {
        self.dtype.unwrap_or("?")
    }
}

impl FieldReport {
    /// As in `read_write (sum)`.
    pub fn access_text(&self) -> String {
        self.reduction.flatten().map_or(self.access.to_string(), |kind| format!("{} ({kind})", self.access))
    }

    /// As in `float64[I, J, K][3]` or `float64(klon, 0:klev)`.
    pub fn type_text(&self) -> String {
        let mut text = self.dtype.unwrap_or("?").to_owned();
        if let Some(axes) = self.axes.as_ref().filter(|axes| !axes.is_empty()) {
            text += &format!("[{}]", axes.join(", "));
        }
        if let Some(dims) = self.data_dims.as_ref().filter(|dims| !dims.is_empty()) {
            text += &format!("{dims:?}");
        }
        self.shape.iter().fold(text, |text, shape| format!("{text}({})", shape.join(", ")))
    }

    pub fn has_axis(&self, axis: Axis) -> bool {
        self.axes.as_ref().is_none_or(|axes| axes.iter().any(|own| own == axis.name()))
    }

    /// The boundary in I, J and K, each as `below, above`.
    pub fn boundary_texts(&self) -> [String; 3] {
        Axis::ALL.map(|axis| match self.boundary[axis as usize] {
            _ if !self.has_axis(axis) || self.access == AccessKind::None => String::new(),
            Some([below, above]) => format!("{below}, {above}"),
            None => "?".to_owned(),
        })
    }

    /// As in `(0, -1, ?)`, with an entry for each dimension.
    pub fn reach_text(&self) -> String {
        let entries = self
            .boundary
            .iter()
            .map(|pair| pair.map_or("?".to_owned(), |pair| offsets_text(pair).unwrap_or("0".to_owned())));
        if self.access == AccessKind::None {
            String::new()
        } else {
            format!("({})", entries.collect::<Vec<_>>().join(", "))
        }
    }
}

/// As in `±2`, `-1` or `-1+2`. `None` where nothing lies outside.
pub(crate) fn offsets_text(boundary: [i64; 2]) -> Option<String> {
    Some(match boundary.map(|points| points.max(0)) {
        [0, 0] => return None,
        [below, 0] => format!("-{below}"),
        [0, above] => format!("+{above}"),
        [below, above] if below == above => format!("±{above}"),
        [below, above] => format!("-{below}+{above}"),
    })
}
