import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { showError } from "../errors";
import { reveal } from "../reveal";
import type { Page, PanelMessage } from "../shared/messages";

interface Listeners {
  onMessage?: (message: PanelMessage) => Promise<void>;
  onClose?: () => void;
}

/** One webview, which is opened on demand. It gets data only: no text of a source is ever part of its HTML. */
export class Panel<P extends Page> implements vscode.Disposable {
  private view: vscode.WebviewPanel | undefined;
  private shown: P | undefined;

  constructor(
    private readonly viewType: string,
    private readonly extensionUri: vscode.Uri,
    private readonly listeners: Listeners = {},
  ) {}

  /** Undefined while the panel is closed. */
  get page(): P | undefined {
    return this.shown;
  }

  show(title: string, page: P): void {
    if (this.view) this.view.reveal(undefined, true);
    else this.view = this.open(title);
    this.view.title = title;
    this.shown = page;
    this.post();
  }

  /** Changes the page without bringing it to the front. */
  update(change: Partial<P>): void {
    this.shown &&= { ...this.shown, ...change };
    this.post();
  }

  dispose(): void {
    this.view?.dispose();
  }

  private post(): void {
    void this.view?.webview.postMessage(this.shown);
  }

  private open(title: string): vscode.WebviewPanel {
    const assets = vscode.Uri.joinPath(this.extensionUri, "dist");
    const view = vscode.window.createWebviewPanel(
      this.viewType,
      title,
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, localResourceRoots: [assets] },
    );
    view.webview.html = shell(view.webview, assets);
    view.webview.onDidReceiveMessage((message: PanelMessage) => {
      this.receive(message).catch(showError);
    });
    view.onDidDispose(() => {
      this.view = this.shown = undefined;
      this.listeners.onClose?.();
    });
    return view;
  }

  private async receive(message: PanelMessage): Promise<void> {
    // A hidden webview is thrown away, and says "ready" again when it comes back.
    if (message.kind === "ready") this.post();
    else if (message.kind === "reveal") await reveal(vscode.Uri.file(message.place.path), message.place.line);
    else await this.listeners.onMessage?.(message);
  }
}

function shell(webview: vscode.Webview, assets: vscode.Uri): string {
  const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const nonce = randomUUID();
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'`;
  return `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="stylesheet" href="${asset("style.css")}">
  </head>
  <body><main></main><script nonce="${nonce}" src="${asset("main.js")}"></script></body>
</html>`;
}
