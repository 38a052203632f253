import type * as vscode from "vscode";
import { findKernel } from "../kernels/find";
import type { KernelRef, Server } from "../server/requests";
import type { FootprintPage } from "../shared/messages";
import { LivePanel } from "./live";

/** Shows one kernel's footprints. */
export class FootprintPanel extends LivePanel<FootprintPage> {
  constructor(
    private readonly server: Server,
    extensionUri: vscode.Uri,
  ) {
    super("haloscope.footprints", extensionUri);
  }

  async show(target: KernelRef): Promise<void> {
    const kernel = await findKernel(this.server, target);
    this.follow(`Footprints: ${kernel.name}`, { page: "footprints", kernel, stale: false }, async (shown) => ({
      kernel: await findKernel(this.server, { ...target, line: shown.kernel.line }),
      stale: false,
    }));
  }
}
