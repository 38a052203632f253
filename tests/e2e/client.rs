//! A small LSP client on the real binary's standard streams.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::project::haloscope;

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub fn uri(path: &Path) -> String {
    let escape = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/._-".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02x}")
        }
    };
    format!("file://{}", path.to_str().unwrap().bytes().map(escape).collect::<String>())
}

pub fn range(line: usize, start: usize, end: usize) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

pub struct Client {
    server: Child,
    incoming: Receiver<Value>,
    /// Messages that have come and were not yet asked for.
    backlog: Vec<Value>,
    next_id: u64,
    /// The server's capabilities.
    pub offer: Value,
}

impl Client {
    pub fn start(folders: &[&Path], capabilities: Value) -> Client {
        Client::start_with(haloscope(folders[0]), folders, capabilities)
    }

    pub fn start_with(mut binary: Command, folders: &[&Path], capabilities: Value) -> Client {
        let mut server = binary.arg("server").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, incoming)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(
            move || while read_message(&mut output).is_some_and(|message| sender.send(message).is_ok()) {},
        );
        let mut client = Client { server, incoming, backlog: Vec::new(), next_id: 0, offer: Value::Null };
        let folders: Vec<_> = folders.iter().map(|folder| json!({ "uri": uri(folder), "name": "w" })).collect();
        let answer = client.request("initialize", json!({ "capabilities": capabilities, "workspaceFolders": folders }));
        assert_eq!(answer["capabilities"]["textDocumentSync"]["change"], 2);
        client.offer = answer["capabilities"].clone();
        client.notify("initialized", json!({}));
        client
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        message.as_object_mut().unwrap().retain(|key, value| key != "params" || !value.is_null());
        let text = message.to_string();
        write!(self.server.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    pub fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.next_id += 1;
        self.send(json!({ "id": self.next_id, "method": method, "params": params }));
        self.next_id
    }

    pub fn response(&mut self, id: u64) -> Value {
        self.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        let response = self.response(id);
        assert!(response["error"].is_null(), "{response}");
        response["result"].clone()
    }

    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.backlog.iter().position(&wanted) {
                return self.backlog.remove(index);
            }
            let message = self
                .incoming
                .recv_timeout(PATIENCE)
                .unwrap_or_else(|_| panic!("no such message in {:#?}", self.backlog));
            if !message["id"].is_null() && !message["method"].is_null() {
                let result = (message["method"] == "workspace/applyEdit").then(|| json!({ "applied": true }));
                self.send(json!({ "id": message["id"], "result": result }));
            }
            self.backlog.push(message);
        }
    }

    pub fn open(&mut self, uri: &str, text: &str) {
        self.notify(
            "textDocument/didOpen",
            json!({ "textDocument": { "uri": uri, "languageId": "python", "version": 1, "text": text } }),
        );
    }

    pub fn edit(&mut self, uri: &str, version: u32, range: &Value, text: &str) {
        let change = json!({ "range": range, "text": text });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [change] }),
        );
    }

    /// The next diagnostics that are published for this version.
    pub fn diagnostics(&mut self, uri: &str, version: Option<u32>) -> Vec<Value> {
        let is_it = |message: &Value| {
            message["method"] == "textDocument/publishDiagnostics"
                && message["params"]["uri"] == uri
                && message["params"]["version"] == json!(version)
        };
        self.wait_for(is_it)["params"]["diagnostics"].as_array().unwrap().clone()
    }

    pub fn actions(&mut self, uri: &str, range: &Value, only: &str) -> Vec<Value> {
        let params =
            json!({ "textDocument": { "uri": uri }, "range": range, "context": { "diagnostics": [], "only": [only] } });
        self.request("textDocument/codeAction", params).as_array().unwrap().clone()
    }

    /// Leaves as a crashed editor does, and gives the server's exit status.
    pub fn vanish(mut self) -> Option<i32> {
        self.server.wait().unwrap().code()
    }

    /// Shuts the server down with its input still open, and gives its exit status.
    pub fn finish(mut self) -> Option<i32> {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        let _input = self.server.stdin.take();
        self.server.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let headers: Vec<_> = output.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = headers.iter().find_map(|header| header.strip_prefix("Content-Length: ")?.parse().ok())?;
    serde_json::from_reader(output.take(length)).ok()
}

/// Applies edits whose columns count UTF-16 units.
pub fn apply(text: &str, edits: &Value) -> String {
    let offset = |position: &Value| {
        let start: usize =
            text.split_inclusive('\n').take(position["line"].as_u64().unwrap() as usize).map(str::len).sum();
        let units: Vec<_> =
            text[start..].encode_utf16().take(position["character"].as_u64().unwrap() as usize).collect();
        start + String::from_utf16(&units).unwrap().len()
    };
    let mut result = text.to_owned();
    for edit in edits.as_array().unwrap().iter().rev() {
        result.replace_range(
            offset(&edit["range"]["start"])..offset(&edit["range"]["end"]),
            edit["newText"].as_str().unwrap(),
        );
    }
    result
}
