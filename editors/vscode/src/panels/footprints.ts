import * as vscode from "vscode";
import { Debounce } from "../debounce";
import { findKernel } from "../kernels/find";
import type { KernelRef, Server } from "../server/requests";
import { onDidChangeSources } from "../server/sources";
import type { FootprintPage } from "../shared/messages";
import { Panel } from "./panel";

const REDRAW_DELAY_MS = 200;

/** Shows one kernel's footprints, and redraws them as its source is edited. */
export class FootprintPanel implements vscode.Disposable {
  private readonly panel: Panel<FootprintPage>;
  private readonly debounce = new Debounce(REDRAW_DELAY_MS, () => void this.redraw());
  private readonly watching = onDidChangeSources(this.debounce.trigger);
  private target: KernelRef | undefined;
  /** Counts the requests, so that a late answer cannot replace a newer one. */
  private requests = 0;

  constructor(
    private readonly server: Server,
    extensionUri: vscode.Uri,
  ) {
    this.panel = new Panel("haloscope.footprints", extensionUri);
  }

  async show(target: KernelRef): Promise<void> {
    const kernel = await findKernel(this.server, target);
    this.requests += 1;
    this.target = target;
    this.panel.show(`Footprints: ${kernel.name}`, { page: "footprints", kernel, stale: false });
  }

  dispose(): void {
    vscode.Disposable.from(this.watching, this.debounce, this.panel).dispose();
  }

  private async redraw(): Promise<void> {
    if (!this.target || !this.panel.page) return;
    const request = ++this.requests;
    const change = await findKernel(this.server, { ...this.target, line: this.panel.page.kernel.line }).then(
      (kernel) => ({ kernel, stale: false }),
      () => ({ stale: true }),
    );
    if (request === this.requests) this.panel.update(change);
  }
}
