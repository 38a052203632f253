import * as vscode from "vscode";
import { Debounce } from "../debounce";
import { onDidChangeSources } from "../server/sources";
import type { Page } from "../shared/messages";
import { Panel } from "./panel";

const REDRAW_DELAY_MS = 200;

/** A panel that is redrawn as the sources are edited. */
export class LivePanel<P extends Page & { stale: boolean }> implements vscode.Disposable {
  private readonly panel: Panel<P>;
  private readonly debounce = new Debounce(REDRAW_DELAY_MS, () => void this.redraw());
  private readonly watching = onDidChangeSources(this.debounce.trigger);
  private refresh: ((shown: P) => Promise<Partial<P>>) | undefined;
  /** Counts the requests, so that a late answer cannot replace a newer one. */
  private requests = 0;

  constructor(viewType: string, extensionUri: vscode.Uri) {
    this.panel = new Panel(viewType, extensionUri);
  }

  dispose(): void {
    vscode.Disposable.from(this.watching, this.debounce, this.panel).dispose();
  }

  /** Where `refresh` fails, the page stays and is marked as stale. */
  protected follow(title: string, page: P, refresh: (shown: P) => Promise<Partial<P>>): void {
    this.requests += 1;
    this.refresh = refresh;
    this.panel.show(title, page);
  }

  private async redraw(): Promise<void> {
    const shown = this.panel.page;
    if (!this.refresh || !shown) return;
    const request = ++this.requests;
    const change = await this.refresh(shown).catch(() => ({ ...shown, stale: true }));
    if (request === this.requests) this.panel.update(change);
  }
}
