// Sends the server's lenses and code actions through the extension's panel and preview.

import * as vscode from "vscode";
import { LSPErrorCodes, type Middleware, ResponseError } from "vscode-languageclient/node";
import type { StackTarget } from "../stack";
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

export const middleware: Middleware = {
  executeCommand(command, args, next): unknown {
    if (command === "haloscope.run") {
      const { uri, kernel, line, executor } = args[0] as RunArguments;
      const target = { uri: vscode.Uri.parse(uri), name: kernel, line };
      return vscode.commands.executeCommand("haloscope.runKernel", target, executor);
    }
    if (command === "haloscope.stack") {
      const { uri, line } = args[0] as StackArguments;
      const target: StackTarget = { uri: vscode.Uri.parse(uri), range: new vscode.Range(line - 1, 0, line - 1, 0) };
      return vscode.commands.executeCommand("haloscope.moveToStack", target);
    }
    return next(command, args);
  },

  // The command previews the edit, and shows why one is refused, which a failed resolve would not.
  async provideCodeActions(document, range, context, token, next) {
    const actions = await next(document, range, context, token);
    for (const action of (actions ?? []).filter(isStackAction)) {
      const target: StackTarget = { uri: document.uri, range, title: action.title };
      action.command = { title: action.title, command: "haloscope.moveToStack", arguments: [target] };
      action.edit = undefined;
    }
    return actions;
  },

  // VS Code also resolves an action that is only pointed at, so a refusal is kept until the action is chosen.
  async resolveCodeAction(action, token, next) {
    if (action.kind?.value === STACK_KIND) return action;
    try {
      return await next(action, token);
    } catch (error) {
      if (!(error instanceof ResponseError) || error.code !== LSPErrorCodes.RequestFailed) throw error;
      action.command = { title: action.title, command: "haloscope.showRefusal", arguments: [error.message] };
      return action;
    }
  },
};

function isStackAction(action: vscode.Command | vscode.CodeAction): action is vscode.CodeAction {
  return action instanceof vscode.CodeAction && action.kind?.value === STACK_KIND;
}
