import * as vscode from "vscode";
import { messageOf } from "../errors";
import { findKernel } from "../kernels/find";
import type { Choices } from "../launch/choices";
import { mayRun } from "../launch/trust";
import { isCancellation, type KernelRef, type Server } from "../server/requests";
import type { Launch, Outcome, PanelMessage, RunPage } from "../shared/messages";
import type { Kernel } from "../shared/reports";
import { Panel } from "./panel";

/** Runs one kernel at a time, and shows the outcome. Every run of the extension goes through here. */
export class RunPanel implements vscode.Disposable {
  private readonly panel: Panel<RunPage>;
  private target: KernelRef | undefined;
  private running: vscode.CancellationTokenSource | undefined;

  constructor(
    private readonly server: Server,
    private readonly choices: Choices,
    extensionUri: vscode.Uri,
  ) {
    this.panel = new Panel("haloscope.run", extensionUri, {
      onMessage: (message) => this.receive(message),
      onClose: () => this.running?.cancel(),
    });
  }

  /** Replaces a run that is under way. An `executor` holds for this run only. */
  async run(target: KernelRef, executor?: string): Promise<void> {
    if (!mayRun()) return;
    const [kernel, executors] = await Promise.all([findKernel(this.server, target), this.server.executors()]);
    const chosen = this.choices.launchOf(target);
    const launch = { ...chosen, executor: executor ?? chosen.executor, args: stillTaken(chosen.args, kernel) };

    this.running?.cancel();
    const running = new vscode.CancellationTokenSource();
    this.running = running;
    this.target = { ...target, line: kernel.line };
    this.panel.show(`Run: ${kernel.name}`, { page: "run", kernel, executors, launch, outcome: { kind: "running" } });

    const outcome = await this.outcomeOf(target.uri, kernel, launch, running.token);
    if (this.running === running) {
      this.running = undefined;
      this.panel.update({ outcome });
    }
    running.dispose();
  }

  dispose(): void {
    this.panel.dispose();
  }

  private async outcomeOf(
    uri: vscode.Uri,
    kernel: Kernel,
    launch: Launch,
    token: vscode.CancellationToken,
  ): Promise<Outcome> {
    try {
      const answer = await this.server.run(uri, kernel, launch, token);
      return "outputs" in answer ? { kind: "finished", report: answer } : { kind: "refused", refusal: answer };
    } catch (error) {
      return token.isCancellationRequested || isCancellation(error)
        ? { kind: "cancelled" }
        : { kind: "failed", message: messageOf(error) };
    }
  }

  private async receive(message: PanelMessage): Promise<void> {
    const target = this.target;
    if (message.kind === "cancel") this.running?.cancel();
    if (message.kind === "run" && target) {
      await this.choices.remember(target, message.launch);
      await this.run(target);
    }
  }
}

/** A value that was remembered for a parameter since removed would have the launch refused. */
function stillTaken(args: Launch["args"], { fields, parameters }: Kernel): Launch["args"] {
  return Object.fromEntries(Object.entries(args).filter(([name]) => name in fields || name in parameters));
}
