//! NumPy's `.npy` files.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use haloscope_ir::{DType, Scalar};
use npyz::{NpyFile, Order, TypeChar, WriterBuilder};

use crate::Failure;
use crate::array::{Array, with_element_type};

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

impl Npy {
    pub fn open(path: &Path) -> Result<Npy, Failure> {
        let mut reader = BufReader::new(File::open(path).map_err(|error| unreadable(path, error))?);
        let header = npyz::NpyHeader::from_reader(&mut reader)
            .map_err(|error| unreadable(path, format!("it is no valid .npy file ({error})")))?;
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
    pub fn scalar(self) -> Result<Scalar, Failure> {
        let mut only = Scalar::Int(0);
        self.for_each(false, |value| only = value)?;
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

    /// With `keeps_bits`, a uint64 beyond the range of int64 comes as its bits, and not as a float.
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
            (TypeChar::Uint, _) if keeps_bits => each(file, |value: u64| take(Scalar::Int(value as i64))),
            (TypeChar::Uint, _) => {
                each(file, |value: u64| take(value.try_into().map_or(Scalar::Float(value as f64), Scalar::Int)))
            }
            (_, 2) => each(file, |value: npyz::half::f16| take(Scalar::Float(value.into()))),
            (_, 4) => each(file, |value: f32| take(Scalar::Float(value.into()))),
            _ => each(file, |value| take(Scalar::Float(value))),
        }
        .map_err(|error| unreadable(&self.path, error))
    }
}

/// Writes every array or none: each goes to a temporary file first.
pub(crate) fn write_all(folder: &Path, arrays: &[(PathBuf, Array)]) -> Result<(), Failure> {
    let unwritable =
        |path: &Path, error: io::Error| Failure::Unusable(format!("cannot write {}: {error}", path.display()));
    fs::create_dir_all(folder).map_err(|error| unwritable(folder, error))?;
    let staging =
        tempfile::Builder::new().prefix(".haloscope").tempdir_in(folder).map_err(|error| unwritable(folder, error))?;
    let staged = |number: usize| staging.path().join(number.to_string());
    for (number, (path, array)) in arrays.iter().enumerate() {
        let result =
            if path.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { write(&staged(number), array) };
        result.map_err(|error| unwritable(path, error))?;
    }
    arrays
        .iter()
        .enumerate()
        .try_for_each(|(number, (path, _))| fs::rename(staged(number), path).map_err(|error| unwritable(path, error)))
}

fn write(path: &Path, array: &Array) -> io::Result<()> {
    fn encode<T: npyz::AutoSerialize>(
        out: impl Write,
        shape: &[u64],
        values: impl Iterator<Item = T>,
    ) -> io::Result<()> {
        let mut writer = npyz::WriteOptions::new().default_dtype().shape(shape).writer(out).begin_nd()?;
        writer.extend(values)?;
        writer.finish()
    }
    let (mut out, shape, positions) =
        (BufWriter::new(File::create(path)?), array.placement.shape(), array.placement.positions(false));
    match array.dtype {
        DType::Bool => encode(&mut out, &shape, positions.map(|position| array.values::<i8>()[position] != 0)),
        dtype => with_element_type!(dtype, T => encode(&mut out, &shape, positions.map(|at| array.values::<T>()[at]))),
    }?;
    out.flush()
}
