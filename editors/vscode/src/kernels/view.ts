// The side bar's tree of files and their kernels.

import { dirname } from "node:path";
import * as vscode from "vscode";
import { Debounce } from "../debounce";
import { messageOf } from "../errors";
import type { ListedKernel, Server } from "../server/requests";
import { onDidChangeSources } from "../server/sources";
import { languageName } from "../shared/languages";

interface SourceFile {
  uri: vscode.Uri;
  kernels: ListedKernel[];
}

type Node = SourceFile | ListedKernel;

/** Listing reads the whole workspace, so it waits for a real pause in typing. */
const REFRESH_DELAY_MS = 1000;

export class KernelView implements vscode.TreeDataProvider<Node>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("haloscope.kernels", {
    treeDataProvider: this,
    showCollapseAll: true,
  });
  private readonly debounce = new Debounce(REFRESH_DELAY_MS, () => this.refresh());
  private readonly watching = onDidChangeSources(this.debounce.trigger);

  constructor(private readonly server: Server) {}

  /** VS Code asks for the children again only once the view can be seen. */
  refresh(): void {
    this.changed.fire();
  }

  async getChildren(node?: Node): Promise<Node[]> {
    if (node) return "kernels" in node ? node.kernels : [];
    try {
      const files = byFile(await this.server.workspaceKernels());
      this.view.message = files.length === 0 ? "This workspace has no kernel." : "";
      return files;
    } catch (error) {
      this.view.message = messageOf(error);
      return [];
    }
  }

  getTreeItem(node: Node): vscode.TreeItem {
    return "kernels" in node ? fileItem(node) : kernelItem(node);
  }

  dispose(): void {
    vscode.Disposable.from(this.watching, this.debounce, this.view, this.changed).dispose();
  }
}

function byFile(kernels: ListedKernel[]): SourceFile[] {
  const files = new Map<string, SourceFile>();
  for (const kernel of kernels.toSorted((a, b) => a.uri.path.localeCompare(b.uri.path) || a.line - b.line)) {
    const file = files.get(kernel.uri.path) ?? { uri: kernel.uri, kernels: [] };
    file.kernels.push(kernel);
    files.set(kernel.uri.path, file);
  }
  return [...files.values()];
}

function fileItem({ uri }: SourceFile): vscode.TreeItem {
  const folder = dirname(vscode.workspace.asRelativePath(uri));
  const item = new vscode.TreeItem(uri, vscode.TreeItemCollapsibleState.Expanded);
  item.id = uri.toString();
  item.iconPath = vscode.ThemeIcon.File;
  item.description = folder !== "." && folder;
  return item;
}

function kernelItem({ uri, name, line, language }: ListedKernel): vscode.TreeItem {
  const item = new vscode.TreeItem(name);
  item.description = languageName(language);
  item.tooltip = `${vscode.workspace.asRelativePath(uri)}:${line}`;
  item.iconPath = new vscode.ThemeIcon("symbol-function");
  item.contextValue = "kernel";
  item.command = { title: "Go to Kernel", command: "haloscope.reveal", arguments: [uri, line] };
  return item;
}
