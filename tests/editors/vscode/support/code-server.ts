// A code-server on loopback, with the packaged extension, a copy of the workspace, and nothing of the user's.

import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { SCRATCH, WORKSPACE_TEMPLATE } from "./paths";

const USER_SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.inlayHints.maximumLength": 0,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "editor.wordWrap": "on",
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "workbench.colorTheme": "Dark Modern",
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export class CodeServer {
  readonly workspace: string;
  readonly extensions: string;
  /** A folder that is first on the editor's PATH. */
  readonly bin: string;
  private child: ChildProcess | undefined;

  private constructor(private readonly home: string) {
    this.workspace = join(home, "model");
    this.extensions = join(home, "extensions");
    this.bin = join(home, "bin");
  }

  /** Not under target/: Git ignores that, so the server would too. */
  static async create(): Promise<CodeServer> {
    return new CodeServer(await mkdtemp(join(tmpdir(), "haloscope-")));
  }

  /** Returns the address of the workspace. */
  async start({ trusted }: { trusted: boolean }): Promise<string> {
    await cp(WORKSPACE_TEMPLATE, this.workspace, { recursive: true });
    await mkdir(this.bin);
    await this.writeSettings("User", USER_SETTINGS);
    await this.writeSettings("Machine", {});

    const env = {
      ...process.env,
      PATH: [this.bin, ...foldersWithoutServer()].join(delimiter),
      EXTENSIONS_GALLERY: "{}",
      HALOSCOPE_CACHE_DIR: join(this.home, "cache"),
      // Threads that compete with the browser for two cores would show in the screenshot's times.
      OMP_NUM_THREADS: "1",
      XDG_CONFIG_HOME: join(this.home, "config"),
      XDG_DATA_HOME: join(this.home, "data"),
      // Keeps it from taking PATH from a login shell.
      VSCODE_CLI: "1",
    };
    const flags = [
      "--user-data-dir",
      join(this.home, "user"),
      "--extensions-dir",
      this.extensions,
      "--disable-telemetry",
      "--disable-update-check",
    ];
    await promisify(execFile)("code-server", [...flags, "--install-extension", join(SCRATCH, "haloscope.vsix")], {
      env,
    });

    flags.push("--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-proxy");
    if (trusted) flags.push("--disable-workspace-trust");
    this.child = spawn("code-server", flags, { env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    return `${await addressOf(this.child)}/?folder=${encodeURIComponent(this.workspace)}`;
  }

  async writeSettings(scope: "User" | "Machine", settings: object): Promise<void> {
    const path = join(this.home, "user", scope, "settings.json");
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, JSON.stringify(settings));
  }

  async stop(): Promise<void> {
    if (this.child?.pid !== undefined && this.child.exitCode === null) {
      // Its process group, which has the extension host and the language server too.
      process.kill(-this.child.pid, "SIGKILL");
      await once(this.child, "exit");
    }
    await rm(this.home, { recursive: true, force: true, maxRetries: 5 });
  }
}

function foldersWithoutServer(): string[] {
  return (process.env.PATH ?? "").split(delimiter).filter((folder) => !existsSync(join(folder, "haloscope")));
}

function addressOf(child: ChildProcess): Promise<string> {
  return new Promise((resolve, reject) => {
    let log = "";
    const read = (chunk: Buffer) => {
      log += chunk.toString();
      const address = /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec(log)?.[1];
      if (address) resolve(address);
    };
    child.stdout?.on("data", read);
    child.stderr?.on("data", read);
    child.once("error", reject);
    child.once("exit", () => reject(new Error(`code-server ended:\n${log}`)));
  });
}
