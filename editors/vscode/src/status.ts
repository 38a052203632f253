// The status bar's item, and the menu behind it.

import * as vscode from "vscode";
import type { Choices } from "./launch/choices";
import type { Connection } from "./server/connection";
import { domainText } from "./shared/domain";

export class StatusItem implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("haloscope.status", vscode.StatusBarAlignment.Left);
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly connection: Connection,
    private readonly choices: Choices,
  ) {
    const update = () => this.update();
    this.subscriptions = vscode.Disposable.from(
      connection.onDidChangeStatus(update),
      choices.onDidChange(update),
      vscode.workspace.onDidGrantWorkspaceTrust(update),
    );
    this.item.name = "haloscope";
    this.item.command = "haloscope.showMenu";
    this.update();
    this.item.show();
  }

  async showMenu(): Promise<void> {
    const { executor, domain } = this.choices.common;
    const items = [
      { label: "$(chip) Choose Executor", description: executor, command: "haloscope.chooseExecutor" },
      { label: "$(symbol-ruler) Choose Domain", description: domainText(domain), command: "haloscope.chooseDomain" },
      { label: "$(list-tree) Show Kernels", command: "haloscope.kernels.focus" },
      { label: "$(output) Show Log", command: "haloscope.showLog" },
      { label: "$(debug-restart) Restart Server", command: "haloscope.restartServer" },
    ];
    const picked = await vscode.window.showQuickPick(items, { title: "haloscope" });
    if (picked) await vscode.commands.executeCommand(picked.command);
  }

  dispose(): void {
    this.subscriptions.dispose();
    this.item.dispose();
  }

  private update(): void {
    const { status } = this.connection;
    this.item.backgroundColor =
      status.kind === "stopped" ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
    switch (status.kind) {
      case "starting":
        this.item.text = "$(loading~spin) haloscope";
        this.item.tooltip = "The server is starting";
        break;
      case "stopped":
        this.item.text = "$(error) haloscope: stopped";
        this.item.tooltip = status.reason;
        break;
      case "running":
        this.item.text = `$(pulse) haloscope: ${this.launchText()}`;
        this.item.tooltip = `Server: ${status.program}`;
        break;
    }
  }

  private launchText(): string {
    if (!vscode.workspace.isTrusted) return "runs off";
    const { executor, domain } = this.choices.common;
    return domain ? `${executor}, ${domainText(domain)}` : executor;
  }
}
