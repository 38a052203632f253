// Sends the server's lenses and code actions through the extension's panel and preview.

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";
import { askForPreview } from "../stack";
import { STACK_KIND } from "./requests";

interface RunArguments {
  uri: string;
  kernel: string;
  line?: number;
  executor?: string;
}

interface StackArguments {
  uri: string;
  line: number;
}

/** The document of each stack action that VS Code may still resolve. */
const stackDocuments = new WeakMap<vscode.CodeAction, vscode.Uri>();

export const middleware: Middleware = {
  executeCommand(command, args, next): unknown {
    if (command === "haloscope.run") {
      const { uri, kernel, line, executor } = args[0] as RunArguments;
      const target = { uri: vscode.Uri.parse(uri), name: kernel, line };
      return vscode.commands.executeCommand("haloscope.runKernel", target, executor);
    }
    if (command === "haloscope.stack") {
      const { uri, line } = args[0] as StackArguments;
      return vscode.commands.executeCommand("haloscope.moveToStack", vscode.Uri.parse(uri), line);
    }
    return next(command, args);
  },

  async provideCodeActions(document, range, context, token, next) {
    const actions = await next(document, range, context, token);
    for (const action of actions ?? []) {
      if (!(action instanceof vscode.CodeAction) || action.kind?.value !== STACK_KIND) continue;
      if (action.edit) askForPreview(action.edit, document.uri);
      else stackDocuments.set(action, document.uri);
    }
    return actions;
  },

  async resolveCodeAction(action, token, next) {
    const resolved = await next(action, token);
    const document = stackDocuments.get(action);
    if (document && resolved?.edit) askForPreview(resolved.edit, document);
    return resolved;
  },
};
