import * as vscode from "vscode";

/** Whether compilers, drivers and kernels may be started. If not, tells the user how to allow it. */
export function mayRun(): boolean {
  if (vscode.workspace.isTrusted) return true;
  void vscode.window
    .showWarningMessage("Kernels run only in a trusted workspace.", "Manage Trust")
    .then(async (choice) => {
      if (choice) await vscode.commands.executeCommand("workbench.trust.manage");
    });
  return false;
}
