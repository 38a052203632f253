// The stack transformation, which edits many files and so is always previewed.

import * as vscode from "vscode";
import type { Server } from "./server/requests";

export interface StackTarget {
  uri: vscode.Uri;
  range: vscode.Range;
  /** That of a code action which the user has already chosen. */
  title?: string;
}

/**
 * VS Code previews an edit if any entry needs confirmation, but leaves such entries unticked, and half a transformation
 * does not build. So the only one that asks is an entry that does nothing, which the preview does not list.
 */
function askForPreview(edit: vscode.WorkspaceEdit, existingFile: vscode.Uri): void {
  edit.createFile(existingFile, { ignoreIfExists: true }, { label: "Preview", needsConfirmation: true });
}

export async function moveToStack(server: Server, { uri, range, title }: StackTarget): Promise<void> {
  const offered = await server.stackActions(uri, range);
  const actions = offered.filter((action) => title === undefined || action.title === title);
  if (actions.length === 0) {
    throw new Error(
      "There is nothing to move here. Try a driver's first line, one of its calls, or an automatic array of a routine that is called.",
    );
  }
  const items = actions.map((action) => ({ label: action.title, ...action }));
  const chosen = items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, { title: "Driver" });
  if (!chosen) return;
  const edit = await chosen.edit();
  askForPreview(edit, uri);
  await vscode.workspace.applyEdit(edit, { isRefactoring: true });
}
