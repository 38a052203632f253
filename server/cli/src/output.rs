//! Results go to standard output, and everything else to standard error.

use std::io::{ErrorKind, Write};

use haloscope_ide::Versioned;
use serde::Serialize;

/// A reader that has left, as `head` does, is no error. Colours are dropped where no terminal shows them.
pub fn print(text: &str) -> Result<(), String> {
    write(anstream::stdout().lock(), text.as_bytes())
}

/// Exactly these bytes, as a patch needs them.
pub fn print_bytes(bytes: &[u8]) -> Result<(), String> {
    write(std::io::stdout().lock(), bytes)
}

fn write(mut out: impl Write, bytes: &[u8]) -> Result<(), String> {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot write the output: {error}")),
        _ => Ok(()),
    }
}

/// Prints an object, with `schema` as its first key.
pub fn json(body: &impl Serialize) -> Result<(), String> {
    print(&json_text(body)?)
}

pub fn json_text(body: &impl Serialize) -> Result<String, String> {
    Ok(serde_json::to_string(&Versioned::new(body)).map_err(|error| error.to_string())? + "\n")
}

pub fn log(text: &str) {
    _ = anstream::stderr().write_all(text.as_bytes());
}

pub fn error(message: &str) {
    log(&format!("error: {message}\n"));
}

pub fn warning(message: &str) {
    log(&format!("warning: {message}\n"));
}
