use haloscope_analysis::{AccessKind, maps};
use haloscope_python::dace::Program;

use crate::Analysis;
use crate::python::causes;
use crate::report::{FieldReport, KernelReport, ScalarReport};

impl Analysis {
    pub(crate) fn program_report(&self, program: &Program) -> KernelReport {
        let place = self.place(program.kernel.name_span);
        let (fields, parameters, unreferenced) = Default::default();
        let mut report = KernelReport {
            name: program.kernel.name.to_string(),
            path: place.path,
            line: place.line,
            language: "dace",
            complete: program.kernel.is_complete(),
            fields,
            parameters,
            unreferenced,
            min_k_size: None,
            temporaries: None,
            unresolved: causes(&program.kernel).collect(),
        };
        let summaries = maps::summaries(&program.routine, &program.uses, program.parameters.iter().map(|own| own.var));
        for (parameter, maps::Summary { access, reduction, reach }) in program.parameters.iter().zip(summaries) {
            let (name, dtype) = (parameter.name.to_string(), parameter.dtype);
            report.unreferenced.extend((access == AccessKind::None).then(|| name.clone()));
            if parameter.is_scalar {
                // A scalar is passed by value, so the caller sees no write.
                let access = if access == AccessKind::None { access } else { AccessKind::Read };
                report.parameters.insert(name, ScalarReport { access, dtype });
                continue;
            }
            let (shape, why) = (parameter.shape.clone(), reach.iter().map(|_| Default::default()).collect());
            let reduction = Some(reduction);
            let field = FieldReport {
                access,
                boundary: reach,
                axes: None,
                data_dims: None,
                shape,
                dtype,
                reduction,
                why,
                footprint: None,
            };
            report.fields.insert(name, field);
        }
        report.unreferenced.sort();
        report
    }
}
