//! Holds a launch that stands in the source against its kernel, as far as its arguments are known.

use haloscope_ir::exact::{Form, Routine};
use haloscope_ir::{DType, Diagnostic, Known, Name, Role, SourceCall, Var, VarId, counted};

use super::arguments::{conversion, mismatch, unknown};
use super::routine::{self, Usage};
use super::{DTYPE_MISMATCH, Given, Launch, MISSING_ARGUMENT, UNKNOWN_ARGUMENT};
use crate::{AccessKind, Facts};

/// What GT4Py takes beside a stencil's parameters.
const STENCIL_OPTIONS: [&str; 4] = ["domain", "origin", "validate_args", "exec_info"];

/// A parameter, as a call sees it.
pub struct Formal {
    pub name: Name,
    pub is_positional: bool,
    pub is_required: bool,
    /// 0 for a scalar. With none, any value will do.
    pub rank: Option<usize>,
    pub dtype: Option<&'static str>,
}

/// A call whose arguments have been matched with the parameters.
struct Matched<'a> {
    call: &'a SourceCall,
    values: Vec<(Name, &'a Known)>,
    report: Vec<Diagnostic>,
}

impl<'a> Matched<'a> {
    fn of(kernel: &str, formals: &[Formal], others: &[&str], call: &'a SourceCall) -> Matched<'a> {
        let positional: Vec<_> =
            formals.iter().filter(|formal| formal.is_positional).map(|formal| formal.name.clone()).collect();
        let mut report = Vec::new();
        if call.positional.len() > positional.len() {
            let message = format!(
                "`{kernel}` takes {}, but is given {}",
                counted(positional.len(), "positional argument"),
                call.positional.len()
            );
            report.push(UNKNOWN_ARGUMENT.at(call.span, message));
        }
        let keywords = call.keywords.iter().map(|(name, value)| (name.clone(), value));
        let values: Vec<_> = positional.into_iter().zip(&call.positional).chain(keywords).collect();
        let names: Vec<_> = formals.iter().map(|formal| formal.name.as_str()).collect();
        for (at, (name, value)) in values.iter().enumerate() {
            match formals.iter().find(|formal| formal.name == *name) {
                _ if values[..at].iter().any(|(earlier, _)| earlier == name) => {
                    report.push(UNKNOWN_ARGUMENT.at(call.span, format!("`{name}` is given twice")).about(name.clone()));
                }
                Some(formal) => report.extend(misfit(formal, value, call)),
                None if others.contains(&name.as_str()) => {}
                None => report
                    .push(unknown(kernel, call.span, name, &names).suggest(name, names.iter().chain(others).copied())),
            }
        }
        let mut matched = Matched { call, values, report };
        formals
            .iter()
            .filter(|formal| formal.is_required)
            .for_each(|formal| matched.require(&formal.name, "parameter"));
        matched
    }

    fn require(&mut self, name: &Name, noun: &str) {
        if !self.call.is_open && self.values.iter().all(|(own, _)| own != name) {
            let diagnostic = MISSING_ARGUMENT.at(self.call.span, format!("the {noun} `{name}` is given no value"));
            self.report.push(diagnostic.about(name.clone()).help(format!("pass `{name}=…`")));
        }
    }

    /// The values that are known in full, of the names that `is_wanted`.
    fn known(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<(String, Given)> {
        let given = |value: &Known| match value {
            Known::Scalar(value) => Some(Given::Scalar(*value)),
            Known::Array { shape: Some(shape), .. } => {
                Some(Given::Array { shape: shape.iter().copied().collect::<Option<_>>()?, dtype: String::new() })
            }
            _ => None,
        };
        self.values
            .iter()
            .filter(|(name, _)| is_wanted(name))
            .filter_map(|(name, value)| Some((name.to_string(), given(value)?)))
            .collect()
    }

    /// Adds the errors of the checker that `run` uses, each shown on the call. After a misfit they would only echo it.
    fn with(mut self, check: impl FnOnce(&Self) -> Vec<Diagnostic>) -> Vec<Diagnostic> {
        if self.report.iter().all(|own| *own.rule == DTYPE_MISMATCH) {
            for mut found in check(&self).into_iter().filter(|own| *own.rule != DTYPE_MISMATCH) {
                found.help.take_if(|help| help.contains("--"));
                let place = std::mem::replace(&mut found.span, self.call.span);
                if found.related.iter().all(|label| label.span != place) {
                    found = found.related(place, "it is needed here");
                }
                self.report.push(found);
            }
        }
        self.report
    }
}

fn misfit(formal: &Formal, value: &Known, call: &SourceCall) -> Option<Diagnostic> {
    let (name, span) = (&formal.name, call.span);
    match (formal.rank?, value) {
        (0, Known::Scalar(number)) => conversion(name, span, DType::from_name(formal.dtype?)?, &Given::Scalar(*number)),
        (_, Known::Scalar(number)) => {
            Some(mismatch(name, span, format!("is an array, but is given the scalar {number}")))
        }
        (rank, Known::Array { shape: Some(shape), .. }) if shape.len() != rank => {
            let own = if rank == 0 { "is a scalar".to_owned() } else { format!("has {}", counted(rank, "dimension")) };
            Some(mismatch(
                name,
                span,
                format!("{own}, but is given an array with {}", counted(shape.len(), "dimension")),
            ))
        }
        (_, Known::Array { dtype: Some(found), .. }) if *found != formal.dtype? => {
            let diagnostic =
                DTYPE_MISMATCH.at(span, format!("`{name}` is {}, but its array is {found}", formal.dtype?));
            Some(diagnostic.about(name.clone()).help(format!("make the array with `dtype=np.{}`", formal.dtype?)))
        }
        _ => None,
    }
}

/// The routine has no dead code, and its other scalar arguments are symbols. `spare` are names that may be passed to no
/// effect.
pub fn check_routine_call(routine: &Routine, formals: &[Formal], spare: &[Name], call: &SourceCall) -> Vec<Diagnostic> {
    let symbols = || routine.arguments.iter().filter(|own| formals.iter().all(|formal| formal.name != own.name));
    let others: Vec<_> = symbols().map(|own| &own.name).chain(spare).map(Name::as_str).collect();
    let mut matched = Matched::of(&routine.name, formals, &others, call);
    let arrays =
        routine.arguments.iter().filter(|own| formals.iter().any(|formal| formal.name == own.name)).filter_map(|own| {
            match &own.form {
                Form::Array { array, open } => Some((&routine[*array], open)),
                _ => None,
            }
        });
    // A size that is not known may be any symbol.
    let may_be_derived = |var: VarId| {
        arrays.clone().any(|(array, open)| {
            open.iter().any(Option::is_some) || array.dimensions().iter().any(|bounds| bounds.upper.mentions(var))
        })
    };
    let usage = Usage::of(routine);
    for symbol in symbols().filter(|_| formals.iter().all(|formal| formal.rank.is_some())) {
        if matches!(symbol.form, Form::Scalar { given, .. } if usage[given.0].is_read && !may_be_derived(given)) {
            matched.require(&symbol.name, "symbol");
        }
    }
    matched.with(|matched| {
        let arguments = matched.known(|name| routine.arguments.iter().any(|own| own.name == name));
        let is_left_out = |name: &str| !call.is_open && matched.values.iter().all(|(own, _)| own != name);
        routine::check_known(routine, &Launch { arguments, ..Launch::default() }, is_left_out)
    })
}

/// `formals` need only say how the parameters are passed. As in GT4Py, an origin that is not given is 0.
pub fn check_stencil_calls(facts: Facts<'_>, mut formals: Vec<Formal>, calls: &[SourceCall]) -> Vec<Vec<Diagnostic>> {
    let kernel = facts.effects.kernel;
    let used: Vec<_> = kernel
        .parameters()
        .filter(|&var| kernel.is_complete() && facts.var(var).access != AccessKind::None)
        .map(|var| &kernel[var])
        .collect();
    for (formal, var) in
        formals.iter_mut().filter_map(|formal| used.iter().find(|var| var.name == formal.name).map(|var| (formal, var)))
    {
        let rank = var.axes.zip(var.data_dims.as_ref()).map(|(axes, dims)| axes.count() + dims.len());
        (formal.rank, formal.dtype) = (
            if var.role == Role::Scalar { Some(0) } else { rank.filter(|&rank| rank > 0) },
            var.dtype.map(DType::name),
        );
    }
    let is_positional = formals.iter().all(|formal| formal.is_positional);
    formals.extend(STENCIL_OPTIONS.map(|name| Formal {
        name: name.into(),
        is_positional,
        is_required: false,
        rank: None,
        dtype: None,
    }));
    calls.iter().map(|call| check_stencil_call(facts, &formals, &used, call)).collect()
}

fn check_stencil_call(facts: Facts<'_>, formals: &[Formal], used: &[&Var], call: &SourceCall) -> Vec<Diagnostic> {
    let kernel = facts.effects.kernel;
    let mut matched = Matched::of(&kernel.name, formals, &[], call);
    for (name, value) in &matched.values {
        let problem = match value {
            Known::Absent if used.iter().any(|var| var.name == *name) => "is used, but is given None",
            Known::Integers(sizes) if name == "domain" && sizes.len() != 3 => "needs a size for each of I, J and K",
            _ => continue,
        };
        matched.report.push(mismatch(name, call.span, problem.to_owned()));
    }
    matched.with(|matched| {
        let arguments = matched.known(|name| used.iter().any(|var| var.name == name));
        let fields = used.iter().filter(|var| var.role == Role::Field).map(|var| &var.name);
        let launch = geometry(matched, fields.collect()).filter(|_| kernel.gaps.is_empty());
        launch.map_or(Vec::new(), |launch| super::check_known(facts, &Launch { arguments, ..launch }))
    })
}

/// `None` where the origins are not known.
fn geometry(Matched { call, values, .. }: &Matched<'_>, fields: Vec<&Name>) -> Option<Launch> {
    let triple = |value: &Known| {
        if let Known::Integers(numbers) = value { <[i64; 3]>::try_from(&numbers[..]).ok() } else { None }
    };
    let option = |name: &str| {
        let given = values.iter().find(|(own, _)| own == name).map(|(_, value)| *value);
        given.or(call.is_open.then_some(&Known::Unknown)).filter(|value| **value != Known::Absent)
    };
    let (mut origin, mut origins) = (None, Vec::new());
    match option("origin") {
        None => {}
        Some(Known::Table(entries)) => {
            for (name, value) in entries {
                match value {
                    _ if name == "_all_" => origin = Some(triple(value)?),
                    _ if !fields.contains(&name) => {}
                    Known::Integers(numbers) if numbers.len() <= 3 => origins.push((name.to_string(), numbers.clone())),
                    _ => return None,
                }
            }
        }
        Some(value) => origin = Some(triple(value)?),
    }
    // An array of another kind can bring an origin of its own.
    for (name, _) in
        values.iter().filter(|(name, value)| fields.contains(&name) && matches!(value, Known::Array { .. }))
    {
        if origin.is_none() && origins.iter().all(|(own, _)| own != name) {
            origins.push((name.to_string(), vec![0; 3]));
        }
    }
    Some(Launch { domain: option("domain").and_then(triple), origin, origins, arguments: Vec::new() })
}
