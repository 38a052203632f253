// Which kernel a command is about.

import * as vscode from "vscode";
import type { KernelRef, Server, SpannedKernel } from "../server/requests";
import type { Kernel } from "../shared/reports";

/** The kernel's present facts. Edits move lines, so of several namesakes it is the nearest. */
export async function findKernel(server: Server, { uri, name, line = 1 }: KernelRef): Promise<Kernel> {
  const namesakes = (await server.inspect(uri)).filter((kernel) => kernel.name === name);
  const [nearest] = namesakes.sort((a, b) => Math.abs(a.line - line) - Math.abs(b.line - line));
  if (!nearest) throw new Error(`${vscode.workspace.asRelativePath(uri)} has no kernel named ${name}.`);
  return nearest;
}

/** Outside every kernel of a file that has several, the user picks one. */
export async function kernelAtCursor(server: Server): Promise<KernelRef | undefined> {
  const { uri, range } = selection();
  const line = range.start.line + 1;
  const kernels = await server.fileKernels(uri);
  if (kernels.length === 0) throw new Error(`${vscode.workspace.asRelativePath(uri)} has no kernel.`);
  // The last is the innermost.
  return kernels.findLast(({ firstLine, lastLine }) => firstLine <= line && line <= lastLine) ?? pickKernel(kernels);
}

export function selection(): { uri: vscode.Uri; range: vscode.Range } {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") throw new Error("Put the cursor in a source file first.");
  return { uri: editor.document.uri, range: editor.selection };
}

async function pickKernel(kernels: SpannedKernel[]): Promise<KernelRef | undefined> {
  if (kernels.length === 1) return kernels[0];
  const items = kernels.map((kernel) => ({ label: kernel.name, description: `line ${kernel.line}`, kernel }));
  return (await vscode.window.showQuickPick(items, { title: "Kernel" }))?.kernel;
}
