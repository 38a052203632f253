// Which kernel a command is about.

import * as vscode from "vscode";
import type { KernelRef, Server } from "../server/requests";
import type { Kernel } from "../shared/reports";

/** The kernel's present facts. Edits move lines, so of several namesakes it is the nearest. */
export async function findKernel(server: Server, { uri, name, line = 1 }: KernelRef): Promise<Kernel> {
  const namesakes = (await server.inspect(uri)).filter((kernel) => kernel.name === name);
  const [nearest] = namesakes.sort((a, b) => Math.abs(a.line - line) - Math.abs(b.line - line));
  if (!nearest) throw new Error(`${vscode.workspace.asRelativePath(uri)} has no kernel named ${name}.`);
  return nearest;
}

/** The last kernel that starts at or above the cursor. Above the first of several, the user picks one. */
export async function kernelAtCursor(server: Server): Promise<KernelRef | undefined> {
  const { uri, line } = cursor();
  const kernels = (await server.inspect(uri)).sort((a, b) => a.line - b.line);
  if (kernels.length === 0) throw new Error(`${vscode.workspace.asRelativePath(uri)} has no kernel.`);
  const kernel = kernels.findLast((own) => own.line <= line) ?? (await pickKernel(kernels));
  return kernel && { uri, name: kernel.name, line: kernel.line };
}

/** The line counts from 1. On a decorator it is that of the function below. */
export function cursor(): { uri: vscode.Uri; line: number } {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") throw new Error("Put the cursor in a kernel's file first.");
  const { document, selection } = editor;
  let line = selection.active.line;
  while (line + 1 < document.lineCount && /^\s*@/.test(document.lineAt(line).text)) line += 1;
  return { uri: document.uri, line: line + 1 };
}

async function pickKernel(kernels: Kernel[]): Promise<Kernel | undefined> {
  if (kernels.length === 1) return kernels[0];
  const items = kernels.map((kernel) => ({ label: kernel.name, description: `line ${kernel.line}`, kernel }));
  return (await vscode.window.showQuickPick(items, { title: "Kernel" }))?.kernel;
}
