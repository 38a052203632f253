//! The language server's features, beyond the round trip of `lsp.rs`.

mod actions;
mod navigation;
mod protocol;
mod workspace;

use serde_json::{Value, json};

use crate::client::{Client, uri};
use crate::project::Project;

const SHIFT: &str = "def shift(q: F, out: F, spare: float):
    from __externals__ import up
    with computation(PARALLEL), interval(...):
        if __INLINED(up):
            out = q[0, 0, 1]
        else:
            out = q
";

const KERNEL: &str = "subroutine kernel(n, x)
  integer, intent(in) :: n
  real, intent(inout) :: x(n)
  real :: z(n)
  z = 2 * x
  x = z
end subroutine
";

const DRIVER: &str = "subroutine driver(n, x)
  integer, intent(in) :: n
  real, intent(inout) :: x(n)
  call kernel(n, x)
end subroutine
";

struct Editor {
    project: Project,
    client: Client,
}

impl Editor {
    /// On a project with `SHIFT` in `k.py`, `KERNEL`, `DRIVER` and these files.
    fn start(capabilities: Value, files: &[(&str, &str)]) -> Editor {
        let project = Project::new(SHIFT);
        let usual = [("kernel.F90", KERNEL), ("driver.F90", DRIVER)];
        usual.iter().chain(files).for_each(|(name, text)| project.write(name, text));
        Editor { client: Client::start(&[&project.path("")], capabilities), project }
    }

    fn uri(&self, name: &str) -> String {
        uri(&self.project.path(name))
    }

    fn open(&mut self, name: &str) -> String {
        self.client.open(&self.uri(name), &self.project.read(name));
        self.uri(name)
    }

    fn ask(&mut self, method: &str, document: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({ "uri": document });
        self.client.request(&format!("textDocument/{method}"), params)
    }

    /// Writes a file, and says so as a client that watches does.
    fn save(&mut self, name: &str, text: &str) {
        self.project.write(name, text);
        let changes = json!({ "changes": [{ "uri": self.uri(name), "type": 2 }] });
        self.client.notify("workspace/didChangeWatchedFiles", changes);
    }

    fn wait_for(&mut self, method: &str) -> Value {
        self.client.wait_for(|message| message["method"] == method)["params"].clone()
    }

    /// The rules of the next diagnostics that are published for a document which has not been edited.
    fn codes(&mut self, document: &str) -> Vec<String> {
        each(&self.client.diagnostics(document, Some(1)).into(), "/code")
    }
}

/// What stands at `pointer` in each item of a list.
fn each(list: &Value, pointer: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    list.as_array().unwrap().iter().map(|item| text(item.pointer(pointer).unwrap())).collect()
}

fn at(line: usize, character: usize) -> Value {
    json!({ "position": { "line": line, "character": character } })
}
