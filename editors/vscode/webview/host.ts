import type { PanelMessage } from "../src/shared/messages";

const host = acquireVsCodeApi();

export function send(message: PanelMessage): void {
  host.postMessage(message);
}
