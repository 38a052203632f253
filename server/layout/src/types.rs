//! The types of variables.

#[derive(Debug)]
pub struct Type {
    pub spellings: &'static [&'static str],
    pub c: &'static str,
    /// Fortran has no unsigned integers, so those get the signed one of their size.
    pub fortran: &'static str,
    pub adios: &'static str,
    pub size: u64,
}

const fn row(spellings: &'static [&'static str], [c, fortran, adios]: [&'static str; 3], size: u64) -> Type {
    Type { spellings, c, fortran, adios, size }
}

pub static TYPES: [Type; 14] = [
    row(&["double", "real*8"], ["double", "real*8", "adios_double"], 8),
    row(&["real", "float", "real*4"], ["float", "real*4", "adios_real"], 4),
    row(&["integer", "integer*4"], ["int", "integer*4", "adios_integer"], 4),
    row(&["long", "long long", "integer*8"], ["long", "integer*8", "adios_long"], 8),
    row(&["short", "integer*2"], ["short", "integer*2", "adios_short"], 2),
    row(&["byte"], ["signed char", "integer*1", "adios_byte"], 1),
    row(&["integer*1"], ["char", "integer*1", "adios_byte"], 1),
    row(&["string"], ["char", "character", "adios_string"], 1),
    row(&["complex"], ["float complex", "complex", "adios_complex"], 8),
    row(&["double complex"], ["double complex", "double complex", "adios_double_complex"], 16),
    row(&["unsigned byte", "unsigned integer*1"], ["unsigned char", "integer*1", "adios_unsigned_byte"], 1),
    row(&["unsigned short", "unsigned integer*2"], ["unsigned short", "integer*2", "adios_unsigned_short"], 2),
    row(&["unsigned integer", "unsigned integer*4"], ["unsigned int", "integer*4", "adios_unsigned_integer"], 4),
    row(
        &["unsigned long", "unsigned long long", "unsigned integer*8"],
        ["unsigned long", "integer*8", "adios_unsigned_long"],
        8,
    ),
];

/// What C and NumPy call some of them. These are too far off for a search by spelling, or it finds the wrong size.
const FOREIGN_NAMES: [(&str, &str); 18] = [
    ("float64", "double"),
    ("double precision", "double"),
    ("float32", "float"),
    ("int", "integer"),
    ("int8", "byte"),
    ("int16", "short"),
    ("int32", "integer"),
    ("int64", "long"),
    ("uint8", "unsigned byte"),
    ("uint16", "unsigned short"),
    ("uint32", "unsigned integer"),
    ("uint64", "unsigned long"),
    ("unsigned int", "unsigned integer"),
    ("char", "byte"),
    ("str", "string"),
    ("complex64", "complex"),
    ("complex128", "double complex"),
    ("complex*16", "double complex"),
];

impl Type {
    pub fn named(name: &str) -> Option<&'static Type> {
        TYPES.iter().find(|own| own.spellings.contains(&name))
    }

    /// The spelling that an unknown `name` most likely stands for.
    pub(crate) fn meant_by(name: &str) -> Option<&'static str> {
        let foreign = FOREIGN_NAMES.iter().find(|(foreign, _)| foreign.eq_ignore_ascii_case(name));
        let spellings = TYPES.iter().flat_map(|own| own.spellings).copied();
        foreign.map(|&(_, own)| own).or_else(|| haloscope_ir::nearest_name(name, spellings))
    }

    pub(crate) fn is_string(&self) -> bool {
        self.spellings == ["string"]
    }
}
