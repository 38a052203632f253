//! Results go to standard output, and everything else to standard error.

use std::borrow::Cow;
use std::io::{ErrorKind, Write};

use haloscope_ide::Versioned;
use serde::Serialize;

/// A name in a source, or of a file, can hold a terminal's escape codes.
pub trait Shown {
    /// With no control character of theirs but tabs and line ends.
    fn shown(&self) -> Cow<'_, str>;
}

impl<T: AsRef<str> + ?Sized> Shown for T {
    fn shown(&self) -> Cow<'_, str> {
        let (text, is_hidden) = (self.as_ref(), |c: char| c.is_control() && !matches!(c, '\n' | '\t'));
        if text.contains(is_hidden) { text.replace("\r\n", "\n").replace(is_hidden, " ").into() } else { text.into() }
    }
}

/// Its renderer has dealt with such names, so its escape codes are our own colours.
pub struct Verbatim(pub String);

impl Shown for Verbatim {
    fn shown(&self) -> Cow<'_, str> {
        self.0.as_str().into()
    }
}

/// A line break would let a name start a line, which a CI service can take for a command.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A reader that has left, as `head` does, is no error. Colours are dropped where no terminal shows them.
pub fn print(text: &(impl Shown + ?Sized)) -> Result<(), String> {
    write(anstream::stdout().lock(), text.shown().as_bytes())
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
    print_bytes(json_text(body)?.as_bytes())
}

pub fn json_text(body: &impl Serialize) -> Result<String, String> {
    Ok(serde_json::to_string(&Versioned::new(body)).map_err(|error| error.to_string())? + "\n")
}

pub fn log(text: &(impl Shown + ?Sized)) {
    _ = anstream::stderr().write_all(text.shown().as_bytes());
}

pub fn error(message: &str) {
    log(&format!("error: {message}\n"));
}

pub fn warning(message: &str) {
    log(&format!("warning: {}\n", one_line(message)));
}
