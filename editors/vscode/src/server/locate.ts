import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import * as vscode from "vscode";
import which from "which";

export const PATH_SETTING = "haloscope.server.path";

/**
 * The server's program: the setting, else the bundled one, else the one on PATH. Throws with the remedy.
 * A relative path is never taken, since it could name a file of the workspace.
 */
export async function locateServer(extensionPath: string): Promise<string> {
  const configured = vscode.workspace.getConfiguration().get(PATH_SETTING, "").trim();
  if (configured !== "") {
    const path = configured.replace(/^~(?=[/\\])/, homedir);
    const program = await programAt(path);
    if (program) return program;
    const problem = isAbsolute(path) ? "there is no program at" : "it needs an absolute path, and not";
    throw new Error(`haloscope cannot start: ${problem} ${configured}. Correct or clear the setting ${PATH_SETTING}.`);
  }
  for (const folder of [join(extensionPath, "server"), ...(process.env.PATH ?? "").split(delimiter)]) {
    const program = await programAt(join(folder, "haloscope"));
    if (program) return program;
  }
  throw new Error(
    "The haloscope program is not on PATH. Install it with `cargo install --locked --path server/cli` " +
      `in haloscope's source folder, or set ${PATH_SETTING}.`,
  );
}

async function programAt(path: string): Promise<string | null> {
  return isAbsolute(path) ? which(path, { nothrow: true }) : null;
}
