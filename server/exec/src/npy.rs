//! NumPy's `.npy` files.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};

use haloscope_ir::{DType, Scalar};
use npyz::{NpyFile, Order, TypeChar, WriterBuilder};

use crate::Failure;
use crate::array::{Array, with_element_type};

/// The header of plain numbers in 64 dimensions is a third of this, with two pairs of brackets.
const MAX_HEADER_BYTES: u32 = 4096;
const MAX_HEADER_BRACKETS: usize = 6;

/// A file whose header has been read and checked.
pub(crate) struct Npy {
    pub shape: Vec<u64>,
    path: PathBuf,
    kind: TypeChar,
    bytes: u64,
    file: NpyFile<BufReader<File>>,
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Failure {
    Failure::Unusable(format!("cannot read {}: {cause}", path.display()))
}

fn header(reader: &mut BufReader<File>) -> Result<npyz::NpyHeader, String> {
    const CUT_SHORT: &str = "it is cut short, within its header";
    match reader.fill_buf().map_err(|error| error.to_string())? {
        [] => return Err("it is empty".to_owned()),
        [0x80, 2..=5, ..] => return Err("it holds pickled objects; save the array with numpy.save".to_owned()),
        [b'P', b'K', 3, 4, ..] => return Err("it is an .npz archive; save one array with numpy.save".to_owned()),
        start @ [0x93, ..] if start.len() < 8 => return Err(CUT_SHORT.to_owned()),
        start => check_header_limits(start)?,
    }
    npyz::NpyHeader::from_reader(reader).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => CUT_SHORT.to_owned(),
        _ => format!("it is no valid .npy file ({error})"),
    })
}

/// `start` is the file's first block. The library trusts the header's length and sizes, and its parser recurses.
fn check_header_limits(start: &[u8]) -> Result<(), String> {
    let (length, rest) = match start {
        [0x93, _, _, _, _, _, 1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [0x93, _, _, _, _, _, 2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return Ok(()),
    };
    if length > MAX_HEADER_BYTES {
        return Err(format!("its header is longer than the limit of {MAX_HEADER_BYTES} bytes"));
    }
    let text = &rest[..rest.len().min(length as usize)];
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > MAX_HEADER_BRACKETS {
        return Err("it holds records, not plain numbers".to_owned());
    }
    // The numbers are the element's size and the shape.
    let numbers =
        text.split(|byte| !byte.is_ascii_digit()).filter_map(|digits| str::from_utf8(digits).ok()?.parse().ok());
    if numbers.map(|number: f64| number.max(1.0)).product::<f64>() > i64::MAX as f64 {
        return Err("its shape is too large for any array".to_owned());
    }
    Ok(())
}

/// With `keeps_bits`, a value beyond the range of int64 comes as its bits, and not as a float.
pub(crate) fn unsigned_scalar(value: u64, keeps_bits: bool) -> Scalar {
    if keeps_bits || i64::try_from(value).is_ok() { Scalar::Int(value as i64) } else { Scalar::Float(value as f64) }
}

impl Npy {
    pub fn open(path: &Path) -> Result<Npy, Failure> {
        let mut reader = BufReader::new(File::open(path).map_err(|error| unreadable(path, error))?);
        let header = header(&mut reader).map_err(|cause| unreadable(path, cause))?;
        let (kind, bytes) = match header.dtype() {
            _ if header.uses_pickled_array() => return Err(unreadable(path, "it holds pickled objects, not numbers")),
            npyz::DType::Plain(plain) => (plain.type_char(), plain.size_field()),
            _ => return Err(unreadable(path, "it holds records, not plain numbers")),
        };
        if !matches!(
            (kind, bytes),
            (TypeChar::Bool, 1) | (TypeChar::Int | TypeChar::Uint, 1 | 2 | 4 | 8) | (TypeChar::Float, 2 | 4 | 8)
        ) {
            return Err(unreadable(
                path,
                format!(
                    "its type {} is not a boolean, an integer or a real number of up to 64 bits",
                    header.dtype().descr()
                ),
            ));
        }
        let promised = header.shape().iter().fold(bytes, |total, &size| total.saturating_mul(size));
        let present = reader.stream_position().and_then(|start| Ok(fs::metadata(path)?.len().saturating_sub(start)));
        let present = present.map_err(|error| unreadable(path, error))?;
        if present < promised {
            return Err(unreadable(
                path,
                format!("it is cut short: its header promises {promised} bytes of data, and it has {present}"),
            ));
        }
        Ok(Npy {
            path: path.to_owned(),
            shape: header.shape().to_vec(),
            kind,
            bytes,
            file: NpyFile::with_header(header, reader),
        })
    }

    /// NumPy's name for the element type.
    pub fn dtype(&self) -> String {
        match self.kind {
            TypeChar::Bool => "bool".to_owned(),
            TypeChar::Int => format!("int{}", 8 * self.bytes),
            TypeChar::Uint => format!("uint{}", 8 * self.bytes),
            _ => format!("float{}", 8 * self.bytes),
        }
    }

    /// The only value of a file with no dimensions.
    pub fn scalar(self, keeps_bits: bool) -> Result<Scalar, Failure> {
        let mut only = Scalar::Int(0);
        self.for_each(keeps_bits, |value| only = value)?;
        Ok(only)
    }

    /// Fills an array of the same shape, converting to its type.
    pub fn read_into(self, array: &mut Array) -> Result<(), Failure> {
        if self.shape != array.placement.shape() {
            return Err(unreadable(&self.path, "it changed during the run"));
        }
        let mut positions = array.placement.positions(self.file.order() == Order::Fortran);
        self.for_each(array.dtype.is_integer(), |value| {
            positions.next().into_iter().for_each(|position| array.set(position, value))
        })
    }

    fn for_each(self, keeps_bits: bool, mut take: impl FnMut(Scalar)) -> Result<(), Failure> {
        fn each<T: npyz::Deserialize>(file: NpyFile<BufReader<File>>, mut take: impl FnMut(T)) -> io::Result<()> {
            file.data::<T>().map_err(io::Error::other)?.try_for_each(|value| value.map(&mut take))
        }
        let file = self.file;
        match (self.kind, self.bytes) {
            (TypeChar::Bool, _) => each(file, |value| take(Scalar::Bool(value))),
            (TypeChar::Int, 1) => each(file, |value: i8| take(Scalar::Int(value.into()))),
            (TypeChar::Int, 2) => each(file, |value: i16| take(Scalar::Int(value.into()))),
            (TypeChar::Int, 4) => each(file, |value: i32| take(Scalar::Int(value.into()))),
            (TypeChar::Int, _) => each(file, |value| take(Scalar::Int(value))),
            (TypeChar::Uint, 1) => each(file, |value: u8| take(Scalar::Int(value.into()))),
            (TypeChar::Uint, 2) => each(file, |value: u16| take(Scalar::Int(value.into()))),
            (TypeChar::Uint, 4) => each(file, |value: u32| take(Scalar::Int(value.into()))),
            (TypeChar::Uint, _) => each(file, |value| take(unsigned_scalar(value, keeps_bits))),
            (_, 2) => each(file, |value: npyz::half::f16| take(Scalar::Float(value.into()))),
            (_, 4) => each(file, |value: f32| take(Scalar::Float(value.into()))),
            _ => each(file, |value| take(Scalar::Float(value))),
        }
        .map_err(|error| unreadable(&self.path, error))
    }
}

pub(crate) fn write(mut out: &mut dyn Write, array: &Array) -> io::Result<()> {
    fn encode<T: npyz::AutoSerialize>(
        out: impl Write,
        shape: &[u64],
        values: impl Iterator<Item = T>,
    ) -> io::Result<()> {
        let mut writer = npyz::WriteOptions::new().default_dtype().shape(shape).writer(out).begin_nd()?;
        writer.extend(values)?;
        writer.finish()
    }
    let (shape, positions) = (array.placement.shape(), array.placement.positions(false));
    match array.dtype {
        DType::Bool => encode(&mut out, &shape, positions.map(|position| array.values::<i8>()[position] != 0)),
        dtype => with_element_type!(dtype, T => encode(&mut out, &shape, positions.map(|at| array.values::<T>()[at]))),
    }
}
