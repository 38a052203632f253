//! The words that generated code shares with us: a failed check, the limits of the checks, and the launch's scalars.

use haloscope_ir::{DType, Scalar, VarId};

use crate::fault::{Cause, Fault};
use crate::memory::Memory;
use crate::plan::Plan;

/// One more than the number of the check that failed, or 0; the index; and the point. `hs_checked` writes them.
pub(crate) const FAULT_WORDS: usize = 5;

pub(crate) fn scalar_position(plan: &Plan, var: VarId) -> usize {
    FAULT_WORDS + 2 * plan.checks.len() + var.0
}

pub(crate) fn words(plan: &Plan, memory: &Memory) -> Vec<i64> {
    let scalars = memory.scalars.iter().zip(&plan.vars).map(|(&value, var)| word(value, var.dtype));
    [0; FAULT_WORDS].into_iter().chain(memory.limits.iter().flatten().copied()).chain(scalars).collect()
}

pub(crate) fn fault(words: &[i64]) -> Result<(), Fault> {
    match *words {
        [check, index, i, j, k, ..] if check != 0 => {
            Err(Fault { cause: Cause::Check(check as usize - 1), index, point: [i, j, k] })
        }
        _ => Ok(()),
    }
}

/// An integer's value, or a float's bits.
pub(crate) fn word(value: Scalar, dtype: DType) -> i64 {
    match dtype {
        DType::Float32 => (value.to_f64() as f32).to_bits().into(),
        DType::Float64 => value.to_f64().to_bits() as i64,
        _ => value.cast(dtype).as_int().unwrap_or(0),
    }
}

pub(crate) fn scalar(word: i64, dtype: DType) -> Scalar {
    match dtype {
        DType::Float32 => Scalar::Float(f32::from_bits(word as u32).into()),
        DType::Float64 => Scalar::Float(f64::from_bits(word as u64)),
        _ => Scalar::Int(word).cast(dtype),
    }
}
