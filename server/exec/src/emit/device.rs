//! What only OpenCL and CUDA have: kernels, whose iteration spaces are folded onto a grid.

use haloscope_ir::DType;

use super::expression::literal;
use super::{Emitter, element_type, scalar_type};
use crate::schedule::{DeviceKernel, Schedule};

pub(crate) fn kernel_name(number: usize) -> String {
    format!("hs_kernel{number}")
}

impl Emitter<'_> {
    pub(super) fn kernels(&mut self, schedule: &Schedule) {
        for (number, kernel) in schedule.kernels.iter().enumerate() {
            self.line("");
            let header = format!("HS_KERNEL void {}({})", kernel_name(number), self.parameters(kernel).join(", "));
            self.braced(&header, |this| this.kernel(kernel));
        }
    }

    /// The state, the results, the arrays, the passed scalars, and each range's first index and length.
    fn parameters(&self, kernel: &DeviceKernel) -> Vec<String> {
        let buffers = ["state", "results"].map(|name| format!("HS_GLOBAL int64_t *{name}"));
        let arrays = kernel.usage.arrays.iter().map(|var| {
            let qualifier = if kernel.usage.written.contains(var) { "" } else { "const " };
            format!("HS_GLOBAL {qualifier}{} *HS_RESTRICT a{}", element_type(self.dtype(*var)), var.0)
        });
        let passed = kernel.passed.iter().map(|var| format!("int64_t word{}", var.0));
        let ranges = (0..kernel.ranges.len()).map(|n| format!("int64_t first{n}, int64_t length{n}"));
        buffers.into_iter().chain(arrays).chain(passed).chain(ranges).collect()
    }

    fn kernel(&mut self, kernel: &DeviceKernel) {
        let is_counter = |var| kernel.ranges.iter().any(|range| range.counter == var);
        let given = kernel.usage.given().filter(|&var| !is_counter(var) && !kernel.passed.contains(&var));
        given.for_each(|var| self.launch_value(var));
        kernel.passed.iter().for_each(|&var| self.unpack("", var, &format!("word{}", var.0)));
        for &(var, op) in &kernel.reductions {
            let dtype = self.dtype(var);
            self.line(&format!("{} s{} = {};", scalar_type(dtype), var.0, literal(op.identity(dtype), dtype)));
        }
        self.over_grid(kernel, kernel.ranges.len().min(3));
        for (place, var) in kernel.results().into_iter().enumerate() {
            let word = match self.dtype(var) {
                DType::Float32 => format!("hs_pack_f32(s{})", var.0),
                DType::Float64 => format!("hs_pack_f64(s{})", var.0),
                _ => format!("s{}", var.0),
            };
            self.line(&format!("results[hs_result({place})] = {word};"));
        }
    }

    /// The first two ranges go to x and y, and all others to z. A grid that is too small strides over them.
    fn over_grid(&mut self, kernel: &DeviceKernel, dimensions: usize) {
        let Some(axis) = dimensions.checked_sub(1) else {
            let results = kernel.results();
            self.declare(&kernel.body, |var| results.contains(&var));
            return self.statements(&kernel.body);
        };
        let (name, own) = (["x", "y", "z"][axis], axis..if axis == 2 { kernel.ranges.len() } else { axis + 1 });
        let length = own.clone().map(|n| format!("length{n}")).collect::<Vec<_>>().join(" * ");
        let header = format!("for (int64_t {name} = hs_id({axis}); {name} < {length}; {name} += hs_size({axis}))");
        self.braced(&header, |this| {
            let mut rest = name.to_owned();
            for n in own.clone() {
                let place = if n + 1 == own.end { rest.clone() } else { format!("{rest} % length{n}") };
                this.line(&format!("const int64_t s{} = first{n} + {place};", kernel.ranges[n].counter.0));
                rest += &format!(" / length{n}");
            }
            this.over_grid(kernel, axis);
        });
    }
}
