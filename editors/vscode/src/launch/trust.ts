import * as vscode from "vscode";

/** Whether kernels may be compiled and run. If not, tells the user how to allow it. */
export function mayRun(): boolean {
  if (vscode.workspace.isTrusted) return true;
  void vscode.window
    .showWarningMessage("Kernels run only in a trusted workspace.", "Manage Trust")
    .then(async (choice) => {
      if (choice) await vscode.commands.executeCommand("workbench.trust.manage");
    });
  return false;
}
