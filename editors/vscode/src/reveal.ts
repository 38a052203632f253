import * as vscode from "vscode";

/** Shows a line, counted from 1, among the text editors and not over a panel. */
export async function reveal(uri: vscode.Uri, line: number): Promise<void> {
  const editors = vscode.window.visibleTextEditors.filter((editor) => editor.viewColumn !== undefined);
  const editor = editors.find(({ document }) => document.uri.toString() === uri.toString()) ?? editors[0];
  await vscode.window.showTextDocument(uri, {
    viewColumn: editor?.viewColumn ?? vscode.ViewColumn.One,
    selection: new vscode.Range(line - 1, 0, line - 1, 0),
  });
}
