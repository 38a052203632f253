// npm run package -- [--server BINARY [--target PLATFORM]] [--out FILE]
import { chmod, copyFile, mkdir, rm } from "node:fs/promises";
import { resolve } from "node:path";
import process from "node:process";
import { parseArgs } from "node:util";
import { createVSIX } from "@vscode/vsce";

const { values } = parseArgs({
  options: { server: { type: "string" }, target: { type: "string" }, out: { type: "string" } },
});

// npm runs scripts in the package's folder, but paths were typed elsewhere.
const asTyped = (path) => resolve(process.env.INIT_CWD ?? ".", path);

// A package with a binary in it must not install on another platform.
const target = values.target ?? (values.server && `${process.platform}-${process.arch}`);

await rm("server", { recursive: true, force: true });
try {
  await copyFile("../../LICENSE", "LICENSE");
  if (values.server) {
    await mkdir("server");
    await copyFile(asTyped(values.server), "server/haloscope");
    await chmod("server/haloscope", 0o755);
  }
  await createVSIX({
    packagePath: values.out ? asTyped(values.out) : "haloscope.vsix",
    target,
    dependencies: false,
    allowMissingRepository: true,
    allowUnusedFilesPattern: !values.server,
  });
} finally {
  await rm("LICENSE", { force: true });
  await rm("server", { recursive: true, force: true });
}
