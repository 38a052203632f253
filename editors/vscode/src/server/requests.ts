// The requests that the extension makes by itself. The language client makes the standard ones.

import * as vscode from "vscode";
import {
  CodeActionRequest,
  CodeActionResolveRequest,
  Command,
  type DocumentSymbol,
  DocumentSymbolRequest,
  ExecuteCommandRequest,
  type LanguageClient,
  LSPErrorCodes,
  ResponseError,
  WorkspaceSymbolRequest,
} from "vscode-languageclient/node";
import { messageOf } from "../errors";
import type { Layout } from "../shared/layout";
import type { Launch } from "../shared/messages";
import type { Executor, Kernel, Refusal, RunReport } from "../shared/reports";
import type { Connection } from "./connection";

export const STACK_KIND = "refactor.rewrite.stack";

/** Enough to find a kernel again. The line, counted from 1, only tells namesakes apart. */
export interface KernelRef {
  uri: vscode.Uri;
  name: string;
  line?: number;
}

export interface ListedKernel extends KernelRef {
  line: number;
  language: string;
}

export interface SpannedKernel extends KernelRef {
  line: number;
  firstLine: number;
  lastLine: number;
}

export class Server {
  private devices: { client: LanguageClient; executors: Promise<Executor[]> } | undefined;

  constructor(private readonly connection: Connection) {}

  async inspect(uri: vscode.Uri): Promise<Kernel[]> {
    const { kernels } = await this.execute<{ kernels: Kernel[] }>("haloscope.inspect", [{ uri: uri.toString() }]);
    return kernels;
  }

  async layout(uri: vscode.Uri): Promise<Layout> {
    return this.execute("haloscope.layout", [{ uri: uri.toString() }]);
  }

  async run(
    uri: vscode.Uri,
    kernel: Kernel,
    launch: Launch,
    token: vscode.CancellationToken,
  ): Promise<RunReport | Refusal> {
    const request = {
      uri: uri.toString(),
      kernel: kernel.name,
      line: kernel.line,
      executor: launch.executor,
      domain: launch.domain ?? undefined,
      args: launch.args,
      verify: launch.verify,
      slices: true,
    };
    return this.connection.quietly(() => this.execute("haloscope.run", [request], token));
  }

  /** Asked once for each start of the server, since finding out loads drivers. */
  async executors(): Promise<Executor[]> {
    const client = await this.connection.client();
    if (this.devices?.client !== client) this.devices = { client, executors: this.askForExecutors() };
    return this.devices.executors;
  }

  async workspaceKernels(): Promise<ListedKernel[]> {
    const client = await this.connection.client();
    const symbols = await client.sendRequest(WorkspaceSymbolRequest.type, { query: "" });
    return (symbols ?? []).map(({ name, location, containerName }) => ({
      uri: vscode.Uri.parse(location.uri),
      name,
      line: "range" in location ? location.range.start.line + 1 : 1,
      language: containerName ?? "",
    }));
  }

  async fileKernels(uri: vscode.Uri): Promise<SpannedKernel[]> {
    const client = await this.connection.client();
    const symbols = await client.sendRequest(DocumentSymbolRequest.type, { textDocument: { uri: uri.toString() } });
    // The client has asked for this, the nested form.
    return ((symbols ?? []) as DocumentSymbol[]).map(({ name, range, selectionRange }) => ({
      uri,
      name,
      line: selectionRange.start.line + 1,
      firstLine: range.start.line + 1,
      lastLine: range.end.line + 1,
    }));
  }

  /** The transformations that are offered there. VS Code's own query would drop the refused ones, with their reasons. */
  async stackActions(uri: vscode.Uri, range: vscode.Range): Promise<StackAction[]> {
    const client = await this.connection.client();
    const offered = await client.sendRequest(CodeActionRequest.type, {
      textDocument: { uri: uri.toString() },
      range: client.code2ProtocolConverter.asRange(range),
      context: { diagnostics: [], only: [STACK_KIND] },
    });
    return (offered ?? []).flatMap((action) => {
      if (Command.is(action)) return [];
      const edit = async () => {
        const isResolved = action.edit ?? action.disabled;
        const resolved = isResolved ? action : await client.sendRequest(CodeActionResolveRequest.type, action);
        if (!resolved.edit) throw new Error(resolved.disabled?.reason ?? "There is nothing to move to the stack.");
        return client.protocol2CodeConverter.asWorkspaceEdit(resolved.edit);
      };
      return [{ title: action.title, edit }];
    });
  }

  private async askForExecutors(): Promise<Executor[]> {
    try {
      return (await this.execute<{ executors: Executor[] }>("haloscope.devices", [])).executors;
    } catch (error) {
      // This must not stop a run: the server refuses, with its reason, an executor that it lacks.
      this.connection.log.warn(`Listing the executors: ${messageOf(error)}`);
      return ["interp", "cpu"].map((name) => ({ name, available: true, device: null, reason: null }));
    }
  }

  private async execute<T>(command: string, args: object[], token?: vscode.CancellationToken): Promise<T> {
    const client = await this.connection.client();
    return (await client.sendRequest(ExecuteCommandRequest.type, { command, arguments: args }, token)) as T;
  }
}

export interface StackAction {
  title: string;
  /** Throws with the reason where the transformation is refused. */
  edit: () => Promise<vscode.WorkspaceEdit>;
}

/** Whether a request ended through the cancel button of the server's progress. */
export function isCancellation(error: unknown): boolean {
  return error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled;
}
