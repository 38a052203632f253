import { basename } from "node:path";
import type * as vscode from "vscode";
import type { Server } from "../server/requests";
import type { LayoutPage } from "../shared/messages";
import { LivePanel } from "./live";

/** Shows the blocks of one skel model. */
export class LayoutPanel extends LivePanel<LayoutPage> {
  constructor(
    private readonly server: Server,
    extensionUri: vscode.Uri,
  ) {
    super("haloscope.blocks", extensionUri);
  }

  async show(uri: vscode.Uri): Promise<void> {
    const layout = await this.server.layout(uri);
    this.follow(`Layout: ${basename(uri.path)}`, { page: "layout", layout, stale: false }, async (shown) => {
      const fresh = await this.server.layout(uri);
      // A half-typed model keeps its last pictures.
      const stale = !fresh.variables && !!shown.layout.variables;
      return { layout: stale ? { ...shown.layout, diagnostics: fresh.diagnostics } : fresh, stale };
    });
  }
}
