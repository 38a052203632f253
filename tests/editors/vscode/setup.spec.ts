// A window in Restricted Mode, and the ways in which the server is found.

import { readdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "./support/fixtures";

test.use({ trusted: false });

test("an untrusted workspace is analyzed, but nothing runs until it is trusted", async ({ code }) => {
  await code.open("dynamics/advection.py");
  await expect(code.status).toHaveText(/runs off/);
  await expect(code.warnings).toHaveCount(1);

  await code.lens("Run").click();
  await expect(code.notification("Kernels run only in a trusted workspace.")).toBeVisible();
  await expect(code.page.getByRole("tab", { name: "Run: upwind" })).toHaveCount(0);
  await code.screenshot("untrusted");

  await code.page.getByRole("button", { name: "Manage Trust" }).click();
  await code.page
    .locator(".workspace-trust-editor")
    .getByRole("button", { name: /^Trust(,|$)/ })
    .click();
  await expect(code.status).toHaveText(/auto/);
  await code.page.getByRole("button", { name: "Close Modal Editor" }).click();
});

test("a program that is no server gets one message, and does not block the next start", async ({
  code,
  codeServer,
}) => {
  const program = join(codeServer.bin, "quits");
  await writeFile(program, `#!/bin/sh\necho started >> "$0.log"\nexit 1\n`, { mode: 0o755 });
  await codeServer.writeSettings("Machine", { "haloscope.server.path": program });
  await expect(code.notification("quits did not start as a language server")).toBeVisible();
  await expect(code.status).toHaveText(/stopped/);

  await codeServer.writeSettings("Machine", {});
  await expect(code.status).toHaveAttribute("aria-label", /Server: .*server\/haloscope/);
  await expect(code.notification(/server/i)).toHaveCount(1);
  expect(await readFile(`${program}.log`, "utf8")).toBe("started\n");
});

test("a missing server is reported with the remedy, and is then found on PATH", async ({ code, codeServer }) => {
  await codeServer.writeSettings("Machine", { "haloscope.server.path": join(codeServer.bin, "absent") });
  const message = code.notification(/there is no program at .*absent\. Correct or clear the setting/);
  await expect(message).toBeVisible();
  await expect(code.status).toHaveText(/stopped/);

  const installed = await readdir(codeServer.extensions, { recursive: true });
  const bundled = installed.filter((path) => path.endsWith(join("server", "haloscope")));
  expect(bundled).toHaveLength(1);
  await rm(join(codeServer.extensions, ...bundled));
  await codeServer.writeSettings("Machine", {});
  const remedy = code.notification(/not on PATH\. Install it with/);
  await expect(remedy).toBeVisible();
  await code.screenshot("missing-server");

  const onPath = join(codeServer.bin, "haloscope");
  await symlink(process.env.HALOSCOPE_BINARY ?? "", onPath);
  await remedy.getByRole("button", { name: "Try Again" }).click();
  await expect(code.status).toHaveAttribute("aria-label", new RegExp(`Server: ${onPath}`));

  await code.open("dynamics/advection.py");
  await expect(code.warnings).toHaveCount(1);
});
