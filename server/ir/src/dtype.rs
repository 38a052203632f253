use std::fmt;

use serde::Serialize;

/// An element type. The order is that of promotion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DType {
    Bool,
    Int8,
    UInt8,
    Int16,
    UInt16,
    Int32,
    UInt32,
    Int64,
    /// A [`Scalar`] holds its bits. The builders of exact expressions spell out whatever depends on the sign.
    UInt64,

    Float32,
    Float64,
}

impl DType {
    pub const ALL: [DType; 11] = [
        DType::Bool,
        DType::Int8,
        DType::UInt8,
        DType::Int16,
        DType::UInt16,
        DType::Int32,
        DType::UInt32,
        DType::Int64,
        DType::UInt64,
        DType::Float32,
        DType::Float64,
    ];

    /// NumPy's name.
    pub fn name(self) -> &'static str {
        match self {
            DType::Bool => "bool",
            DType::Int8 => "int8",
            DType::Int16 => "int16",
            DType::Int32 => "int32",
            DType::Int64 => "int64",
            DType::UInt8 => "uint8",
            DType::UInt16 => "uint16",
            DType::UInt32 => "uint32",
            DType::UInt64 => "uint64",
            DType::Float32 => "float32",
            DType::Float64 => "float64",
        }
    }

    pub fn from_name(name: &str) -> Option<DType> {
        DType::ALL.into_iter().find(|dtype| dtype.name() == name)
    }

    pub fn bytes(self) -> usize {
        match self {
            DType::Bool | DType::Int8 | DType::UInt8 => 1,
            DType::Int16 | DType::UInt16 => 2,
            DType::Int32 | DType::UInt32 | DType::Float32 => 4,
            DType::Int64 | DType::UInt64 | DType::Float64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        self >= DType::Float32
    }

    pub fn is_integer(self) -> bool {
        self != DType::Bool && !self.is_float()
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, DType::UInt8 | DType::UInt16 | DType::UInt32 | DType::UInt64)
    }

    /// Wraps an integer around, as arithmetic in this type does.
    pub fn wrap(self, value: i64) -> i64 {
        match self {
            DType::Bool => i64::from(value != 0),
            DType::Int8 => i64::from(value as i8),
            DType::Int16 => i64::from(value as i16),
            DType::Int32 => i64::from(value as i32),
            DType::UInt8 => i64::from(value as u8),
            DType::UInt16 => i64::from(value as u16),
            DType::UInt32 => i64::from(value as u32),
            _ => value,
        }
    }

    /// Truncates a float towards zero. NaN and values out of range give what NumPy gives on x86-64.
    pub fn truncate(self, value: f64) -> i64 {
        let lowest = match self {
            DType::Bool => return i64::from(value != 0.0),
            DType::UInt64 if value >= 0.0 => return value as u64 as i64,
            DType::UInt32 | DType::Int64 | DType::UInt64 => i64::MIN,
            _ => i64::from(i32::MIN),
        };
        self.wrap(if value.abs() < -(lowest as f64) { value as i64 } else { lowest })
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Scalar {
    Bool(bool),
    Int(i64),
    Float(f64),
}

impl Scalar {
    pub fn to_f64(self) -> f64 {
        match self {
            Scalar::Bool(value) => f64::from(value),
            Scalar::Int(value) => value as f64,
            Scalar::Float(value) => value,
        }
    }

    /// The value of a boolean or an integer.
    pub fn as_int(self) -> Option<i64> {
        match self {
            Scalar::Bool(value) => Some(i64::from(value)),
            Scalar::Int(value) => Some(value),
            Scalar::Float(_) => None,
        }
    }

    /// The widest type of this kind, which is Python's own.
    pub fn natural_dtype(self) -> DType {
        match self {
            Scalar::Bool(_) => DType::Bool,
            Scalar::Int(_) => DType::Int64,
            Scalar::Float(_) => DType::Float64,
        }
    }

    pub fn cast(self, dtype: DType) -> Scalar {
        match (dtype, self.as_int()) {
            (DType::Bool, _) => Scalar::Bool(self.to_f64() != 0.0),
            (DType::Float32, Some(value)) => Scalar::Float(f64::from(value as f32)),
            (DType::Float32, None) => Scalar::Float(f64::from(self.to_f64() as f32)),
            (DType::Float64, _) => Scalar::Float(self.to_f64()),
            (_, Some(value)) => Scalar::Int(dtype.wrap(value)),
            (_, None) => Scalar::Int(dtype.truncate(self.to_f64())),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Scalar::Bool(value) => f.write_str(if *value { "True" } else { "False" }),
            Scalar::Int(value) => write!(f, "{value}"),
            Scalar::Float(value) => write!(f, "{value:?}"),
        }
    }
}
