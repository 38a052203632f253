// Builds the parts, and binds the commands to them.

import * as vscode from "vscode";
import { showError } from "./errors";
import { kernelAtCursor, selection } from "./kernels/find";
import { KernelView } from "./kernels/view";
import { Choices } from "./launch/choices";
import { chooseDomain, chooseExecutor } from "./launch/pickers";
import { FootprintPanel } from "./panels/footprints";
import { LayoutPanel } from "./panels/layout";
import { RunPanel } from "./panels/run";
import { reveal } from "./reveal";
import { Connection } from "./server/connection";
import { PATH_SETTING } from "./server/locate";
import { middleware } from "./server/middleware";
import { type KernelRef, Server } from "./server/requests";
import { moveToStack, type StackTarget } from "./stack";
import { StatusItem } from "./status";

let active: Connection | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const connection = new Connection(context.extensionPath, middleware);
  const server = new Server(connection);
  const choices = new Choices(context.workspaceState);
  const status = new StatusItem(connection, choices);
  const kernels = new KernelView(server);
  const footprints = new FootprintPanel(server, context.extensionUri);
  const layouts = new LayoutPanel(server, context.extensionUri);
  const runs = new RunPanel(server, choices, context.extensionUri);

  // The view and the lenses pass a kernel; an editor's menu passes its file, and the palette nothing.
  const meant = async (given?: KernelRef | vscode.Uri) =>
    !given || given instanceof vscode.Uri ? kernelAtCursor(server) : given;

  context.subscriptions.push(
    choices,
    status,
    kernels,
    footprints,
    layouts,
    runs,
    command("runKernel", async (given?: KernelRef | vscode.Uri, executor?: unknown) => {
      const kernel = await meant(given);
      if (kernel) await runs.run(kernel, typeof executor === "string" ? executor : undefined);
    }),
    command("showFootprints", async (given?: KernelRef | vscode.Uri) => {
      const kernel = await meant(given);
      if (kernel) await footprints.show(kernel);
    }),
    command("showLayout", () => layouts.show(selection().uri)),
    command("moveToStack", (target?: StackTarget) => moveToStack(server, target ?? selection())),
    command("chooseExecutor", () => chooseExecutor(server, choices)),
    command("chooseDomain", () => chooseDomain(choices)),
    command("refreshKernels", () => kernels.refresh()),
    command("restartServer", () => connection.restart()),
    command("showLog", () => connection.log.show()),
    command("showMenu", () => status.showMenu()),
    command("reveal", reveal),
    command("showRefusal", (reason: string) => showError(`Nothing was changed: ${reason}`)),
    connection.onDidChangeStatus(() => kernels.refresh()),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration(PATH_SETTING)) void connection.restart();
    }),
  );
  active = connection;
  void connection.restart();
}

export async function deactivate(): Promise<void> {
  await active?.shutDown();
}

/** An error is shown as its own message, without VS Code's guess that the extension is broken. */
function command(name: string, handler: (...args: never[]) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`haloscope.${name}`, async (...args: never[]) => {
    try {
      await handler(...args);
    } catch (error) {
      showError(error);
    }
  });
}
