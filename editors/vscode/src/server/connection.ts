import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import {
  type LanguageClient,
  MessageType,
  type Middleware,
  RevealOutputChannelOn,
  ShowMessageNotification,
  type ShowMessageParams,
  State,
} from "vscode-languageclient/node";
import { messageOf, withoutLinks } from "../errors";
import { Client } from "./client";
import { locateServer, PATH_SETTING } from "./locate";
import { SOURCES } from "./sources";

export type ServerStatus =
  { kind: "starting" } | { kind: "running"; program: string } | { kind: "stopped"; reason: string };

/** A message that the server sent before an answer can still arrive just after it. */
const LATE_MESSAGE_MS = 1000;
/** A program that never answers must not hold up the restart that follows a corrected setting. */
const START_TIMEOUT_MS = 30_000;

/** The life of the server's process. */
export class Connection {
  status: ServerStatus = { kind: "starting" };
  readonly log = vscode.window.createOutputChannel("haloscope", { log: true });
  private readonly statusChanged = new vscode.EventEmitter<void>();
  readonly onDidChangeStatus = this.statusChanged.event;

  private current: LanguageClient | undefined;
  private restarts = Promise.resolve();
  private quietRequests = 0;

  constructor(
    private readonly extensionPath: string,
    private readonly middleware: Middleware,
  ) {}

  /** Waits for a start that is under way. Throws where there is no server. */
  async client(): Promise<LanguageClient> {
    await this.restarts;
    if (this.current?.isRunning()) return this.current;
    throw new Error(this.status.kind === "stopped" ? this.status.reason : "The haloscope server is starting.");
  }

  /** Restarts queue up, so that there is never a second process. */
  restart(): Promise<void> {
    this.restarts = this.restarts.then(async () => {
      await this.stop();
      await this.start().catch((error: unknown) => this.reportFailedStart(messageOf(error)));
    });
    return this.restarts;
  }

  async shutDown(): Promise<void> {
    await this.restarts;
    await this.stop();
    this.statusChanged.dispose();
    this.log.dispose();
  }

  /** Logs the server's messages during `request` instead of showing them, for a caller that shows the outcome itself. */
  async quietly<T>(request: () => Promise<T>): Promise<T> {
    this.quietRequests += 1;
    try {
      return await request();
    } finally {
      setTimeout(() => (this.quietRequests -= 1), LATE_MESSAGE_MS);
    }
  }

  private async start(): Promise<void> {
    this.setStatus({ kind: "starting" });
    const program = await locateServer(this.extensionPath);
    const client = new Client(program, {
      documentSelector: SOURCES,
      middleware: this.middleware,
      outputChannel: this.log,
      // A request that fails is only logged: "the request failed" tells the user nothing.
      revealOutputChannelOn: RevealOutputChannelOn.Never,
    });
    this.current = client;
    client.onNotification(ShowMessageNotification.type, (message) => this.showMessage(message));
    // The client restarts a server that crashed by itself, so the status follows the client's.
    client.onDidChangeState(({ newState }) => {
      if (client !== this.current) return;
      if (newState === State.Starting) this.setStatus({ kind: "starting" });
      else if (newState === State.Running) this.setStatus({ kind: "running", program });
      else this.setStatus({ kind: "stopped", reason: "The haloscope server has stopped. Its log may say why." });
    });
    const timeout = delay(START_TIMEOUT_MS, undefined, { ref: false }).then(() =>
      Promise.reject(new Error("it did not answer")),
    );
    await Promise.race([client.start(), timeout]).catch((error: unknown) => {
      throw new Error(`${program} did not start as a language server: ${messageOf(error)}`);
    });
  }

  private async stop(): Promise<void> {
    const client = this.current;
    this.current = undefined;
    await client?.dispose().catch((error: unknown) => this.log.warn(`Stopping the server: ${messageOf(error)}`));
  }

  private setStatus(status: ServerStatus): void {
    this.status = status;
    this.statusChanged.fire();
  }

  private reportFailedStart(reason: string): void {
    this.log.error(reason);
    this.setStatus({ kind: "stopped", reason });
    void vscode.window.showErrorMessage(reason, "Open Settings", "Try Again").then(async (choice) => {
      if (choice === "Open Settings")
        await vscode.commands.executeCommand("workbench.action.openSettings", PATH_SETTING);
      if (choice === "Try Again") await this.restart();
    });
  }

  private showMessage({ type, message }: ShowMessageParams): void {
    this.log.info(message);
    if (this.quietRequests > 0) return;
    const text = withoutLinks(message);
    if (type === MessageType.Error) void vscode.window.showErrorMessage(text);
    else if (type === MessageType.Warning) void vscode.window.showWarningMessage(text);
    else void vscode.window.showInformationMessage(text);
  }
}
