import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "./support/fixtures";

test("a finding is shown, and its quick fix removes it", async ({ code }) => {
  await code.open("dynamics/advection.py");
  await expect(code.warnings).toHaveCount(1);
  await code.expectHover("def upwind", "mask", /mask.*haloscope\s*\(unused-parameter\)/s);
  await code.screenshot("diagnostic");

  await code.click("def upwind", "mask");
  await code.codeAction(/Remove .*mask/);
  await expect(code.text).not.toContainText("mask");
  await expect(code.warnings).toHaveCount(0);
  await code.command("File: Revert File");
});

test("a quick fix that is refused gives its reason", async ({ code, codeServer }) => {
  const path = join(codeServer.workspace, "exported.f90");
  await writeFile(path, "subroutine idle(spare) bind(c)\n  integer, intent(in) :: spare\nend subroutine\n");
  await code.open("exported.f90");
  await expect(code.warnings).toHaveCount(1);
  await code.page.keyboard.press("F8");
  await code.codeAction(/Remove .*spare/);
  await expect(code.notification(/Nothing was changed: code in another language/)).toBeVisible();
  await code.command("View: Close All Editor Groups");
  await rm(path);
});

test("a branch that the configuration switches off is dimmed", async ({ code, codeServer }) => {
  const path = join(codeServer.workspace, "switched.F90");
  await writeFile(path, "subroutine tell()\n#ifdef LOUD\n  print *, 'loud'\n#endif\nend subroutine\n");
  await code.open("switched.F90");
  const dimmed = code.editor.locator(".squiggly-inline-unnecessary");
  await expect(dimmed.first()).toContainText("print");
  const configuration = join(codeServer.workspace, "haloscope.toml");
  const before = await readFile(configuration, "utf8");
  await writeFile(configuration, `${before}\ndefines = { LOUD = 1 }\n`);
  await expect(dimmed).toHaveCount(0);
  await writeFile(configuration, before);
  await code.command("View: Close All Editor Groups");
  await rm(path);
});

test("a hover gives a field's halo", async ({ code }) => {
  await code.open("dynamics/filters.py");
  await code.expectHover("def smooth", "phi", /phi · read · float64\[I, J, K\].*I(, J)?\s*3\s*3/s);
  await code.screenshot("hover");
});

test("a refused stack transformation gives its reason", async ({ code, codeServer }) => {
  const foreign = join(codeServer.workspace, "physics", "foreign.f90");
  await writeFile(foreign, "module stack_mod\n  integer :: depth\nend module\n");
  await code.open("physics/foreign.f90");
  await code.open("physics/condense.F90");
  await code.click("real(8) :: excess", "excess");
  await code.codeAction(/Move the temporaries/);
  await expect(code.notification(/stack_mod/)).toBeVisible();
  await expect(code.refactorPreview).toBeHidden();
  await code.screenshot("stack-refused");
  await code.command("View: Close All Editor Groups");
  await rm(foreign);
});

test("the stack transformation is previewed, and then edits every file", async ({ code, codeServer }) => {
  const read = (name: string) => readFile(join(codeServer.workspace, "physics", name), "utf8").catch(() => "absent");
  const files = ["columns.F90", "condense.F90", "stack_mod.F90"];
  const before = await Promise.all(files.map(read));
  await code.open("physics/columns.F90");
  // The lens arrives where the driver's name was, and would take the click.
  await expect(code.lens(/stack/)).toBeVisible();

  await test.step("from the light bulb, and discarded", async () => {
    await code.click("subroutine step_columns", "step_columns");
    await code.codeAction(/Move the temporaries/);
    await expect(code.refactorPreview).toBeVisible();
    await code.refactorPreview.getByRole("button", { name: "Discard" }).click();
    await expect(code.refactorPreview).toBeHidden();
    await expect(code.text).not.toContainText(/YSTACK/i);
    expect(await Promise.all(files.map(read))).toEqual(before);
  });

  await test.step("from the lens, and applied", async () => {
    await code.lens(/stack/).click();
    await expect(code.refactorPreview).toBeVisible();
    await code.command("View: Toggle Maximized Panel");
    await expect(code.refactorPreview.locator(".label-name", { hasText: /^\w+\.F90$/ })).toHaveText(files);
    await code.screenshot("stack-preview");
    await code.refactorPreview.getByRole("button", { name: "Apply" }).click();
    await expect.poll(() => read("columns.F90")).toMatch(/call condense\(.*YSTACK\)/is);
    await expect.poll(() => read("condense.F90")).toMatch(/POINTER\s*\(IP_excess_, excess\)/i);
    await expect.poll(() => read("stack_mod.F90")).toMatch(/end module stack_mod/i);
  });
});
