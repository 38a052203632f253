import * as vscode from "vscode";
import type { KernelRef } from "../server/requests";
import type { Launch } from "../shared/messages";

type Common = Omit<Launch, "args">;

const DEFAULTS: Common = { executor: "auto", domain: null, verify: true };

/** The last choices for a run. They are the user's own, so they are kept in VS Code's storage and not in the workspace. */
export class Choices implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(private readonly storage: vscode.Memento) {}

  /** Those that hold for every kernel. */
  get common(): Common {
    return this.storage.get("launch", DEFAULTS);
  }

  async update(change: Partial<Common>): Promise<void> {
    await this.storage.update("launch", { ...this.common, ...change });
    this.changed.fire();
  }

  launchOf(kernel: KernelRef): Launch {
    return { ...this.common, args: this.storage.get(argumentsKey(kernel), {}) };
  }

  async remember(kernel: KernelRef, { args, ...common }: Launch): Promise<void> {
    await this.storage.update(argumentsKey(kernel), args);
    await this.update(common);
  }

  dispose(): void {
    this.changed.dispose();
  }
}

function argumentsKey({ uri, name }: KernelRef): string {
  return `arguments ${uri.toString()} ${name}`;
}
