use haloscope_ide::StackReport;
use haloscope_ir::counted;

use crate::output::one_line;

pub fn stack_report(report: &StackReport) -> String {
    let mut text = String::new();
    for routine in report.routines.iter().filter(|routine| !routine.moved.is_empty() || !routine.kept.is_empty()) {
        text += &format!("{}  {}:{}\n", routine.name, one_line(&routine.path), routine.line);
        if !routine.moved.is_empty() {
            text += &format!("  moved {}\n", routine.moved.join(", "));
        }
        let mut kept: Vec<_> = routine.kept.iter().collect();
        kept.sort_by_key(|kept| &kept.reason);
        for alike in kept.chunk_by(|a, b| a.reason == b.reason) {
            let names: Vec<_> = alike.iter().map(|kept| kept.name.as_str()).collect();
            text += &format!("  kept, as {}\n    {}\n", one_line(&alike[0].reason), names.join(", "));
        }
    }
    let moved: usize = report.routines.iter().map(|routine| routine.moved.len()).sum();
    let kept: usize = report.routines.iter().map(|routine| routine.kept.len()).sum();
    text + &match report.slot {
        Some(slot) => format!(
            "Moved {} and kept {kept}, with {}. Build with Cray pointers on.\n",
            counted(moved, "array"),
            slot.describe()
        ),
        None if report.routines.is_empty() => {
            format!("Nothing to move: `{}` calls no routine that was found in the given files.\n", report.driver)
        }
        None if kept == 0 => format!("Nothing to move: the routines under `{}` have no local arrays.\n", report.driver),
        None => "Nothing to move: every array stays, for the reasons above.\n".to_owned(),
    }
}
