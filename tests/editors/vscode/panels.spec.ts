import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "./support/fixtures";

test("the view lists the workspace's kernels, and follows the disk", async ({ code, codeServer }) => {
  await code.status.click();
  await code.pick("Show Kernels");
  await expect(code.sideBarRow("smooth")).toContainText("GTScript");
  await expect(code.sideBarRow("step_columns")).toContainText("Fortran");

  await code.sideBarRow("upwind").click();
  await expect(code.editor).toHaveAttribute("data-uri", /advection\.py$/);

  const source = "subroutine rescale(x)\n  real, intent(inout) :: x(3)\n  x = 2 * x\nend subroutine\n";
  const path = join(codeServer.workspace, "physics", "units.f90");
  await writeFile(path, source);
  await expect(code.sideBarRow("rescale")).toBeVisible();
  await rm(path);
  await expect(code.sideBarRow("rescale")).toBeHidden();
});

test("footprints are drawn, and follow the unsaved text", async ({ code }) => {
  await code.open("dynamics/advection.py");
  await code.click("def upwind", "upwind");
  await code.command("haloscope: Show Footprints");
  const panel = await code.panel("footprints");
  const field = (name: string) => panel.getByRole("region", { name, exact: true });
  const pictures = (name: string) => field(name).getByRole("img");
  await expect(pictures("q").first()).toHaveAccessibleName("I →, J ↑: 3 read, 0 written");
  await expect(pictures("q").last()).toHaveAccessibleName("K ↑: 2 read, 0 written");
  await expect(pictures("tendency").first()).toHaveAccessibleName("I →, J ↑: 0 read, 1 written");
  await expect(panel.getByLabel("Unused")).toHaveText("mask");
  await field("q").getByText("Why").click();
  await code.screenshot("footprints");

  await field("q").getByRole("button", { name: "q −1" }).first().click();
  await expect(code.editor.locator(".active-line-number")).toHaveText("10");
  await code.page.keyboard.press("End");
  await code.page.keyboard.insertText(" + q[2, 0, 0]");
  await expect(pictures("q").first()).toHaveAccessibleName("I →, J ↑: 4 read, 0 written");
  await code.command("File: Revert File");
});

test("a Fortran array shows its halo in each dimension", async ({ code }) => {
  await code.open("physics/condense.F90");
  await code.command("haloscope: Show Footprints");
  const rain = (await code.panel("footprints")).getByRole("region", { name: "rain" });
  await expect(rain).toContainText("float64(ncol, nlev)");
  await expect(rain.getByRole("row", { name: "below" }).getByRole("cell")).toHaveText(["0", "1"]);
  await code.screenshot("footprints-fortran");
});

test("a Fortran routine can be run from the palette", async ({ code, codeServer }) => {
  const path = join(codeServer.workspace, "twice.f90");
  await writeFile(path, "subroutine twice(x)\n  real, intent(inout) :: x(3)\n  x = 2 * x\nend subroutine\n");
  await code.open("twice.f90");
  await code.command("haloscope: Run Kernel");
  await expect((await code.panel("run")).getByRole("region", { name: "Median time" })).toContainText(/\d [µm]s/);
  await rm(path);
});

test("markup in a source stays text in a panel", async ({ code, codeServer }) => {
  const source = 'subroutine odd(x)\n  real, intent(out) :: x(len("<b>bold</b>"))\n  x = 0\nend subroutine\n';
  const path = join(codeServer.workspace, "odd.f90");
  await writeFile(path, source);
  await code.open("odd.f90");
  await code.command("haloscope: Show Footprints");
  const panel = await code.panel("footprints");
  await expect(panel.getByRole("region", { name: "x" })).toContainText("<b>bold</b>");
  await expect(panel.locator("b")).toHaveCount(0);
  await expect(panel.locator("meta[http-equiv=Content-Security-Policy]")).toHaveAttribute(
    "content",
    /^default-src 'none';/,
  );
  await rm(path);
});

test("a refused run says what to fill in, and a long one can be cancelled", async ({ code }) => {
  await code.open("dynamics/filters.py");
  await code.click("Filters that", "noise");
  await code.command("haloscope: Run Kernel");
  await code.pick("relax");
  const panel = await code.panel("run");
  const run = panel.getByRole("button", { name: "Run", exact: true });
  await expect(panel.getByRole("alert")).toContainText(/missing-argument.*fill in rounds above/);
  await code.screenshot("run-refused");

  await panel.getByLabel("Domain").fill("8, 8");
  await run.click();
  await expect(panel.getByText("Three positive sizes")).toBeVisible();

  await panel.getByLabel("Domain").fill("8, 8, 4");
  await panel.getByLabel("Executor").selectOption("interp");
  await panel.getByLabel("rounds").fill("1000000000000");
  await run.click();
  await panel.getByRole("button", { name: "Cancel" }).click();
  await expect(panel.getByText("The run was cancelled.")).toBeVisible();

  await panel.getByLabel("rounds").fill("3");
  await run.click();
  await expect(panel.getByRole("region", { name: "Executor" })).toContainText("interp");
  await expect(code.status).toHaveText(/interp, 8 × 8 × 4/);
});

test("a lens runs a kernel with the chosen executor and domain", async ({ code }) => {
  await code.status.click();
  await code.pick("Choose Executor");
  await code.pick("cpu");
  await expect(code.status).toHaveText(/cpu/);
  await code.command("haloscope: Choose Domain");
  await expect(code.quickInput).toContainText("The sizes in I, J and K");
  await code.quickInput.getByRole("textbox").fill("48, 48, 40");
  await code.page.keyboard.press("Enter");
  await expect(code.status).toHaveText(/cpu, 48 × 48 × 40/);

  await code.open("dynamics/filters.py");
  await code.lens("Run").first().click();
  const panel = await code.panel("run");
  await expect(panel.getByRole("region", { name: "Executor" })).toContainText("cpu");
  await expect(panel.getByRole("region", { name: "Median time" })).toContainText(/\d [µm]s/);
  await expect(panel.getByRole("region", { name: "Bandwidth" })).toContainText(/\d GB\/s.*% .*48 × 48 × 40/);
  await expect(panel.getByRole("status")).toContainText("out matches interp in all 92,160 values");
  const heatMap = panel.getByRole("img", { name: "Heat map of out" });
  const colours = await heatMap.evaluate((canvas: HTMLCanvasElement) => {
    const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height);
    return new Set(pixels && new Uint32Array(pixels.data.buffer)).size;
  });
  expect(colours).toBeGreaterThan(50);
  await heatMap.hover();
  await expect(panel.locator("output")).toHaveText(/^0\.\d+$/);

  await test.step("beside the footprints, in a dark and a light theme", async () => {
    await code.command("haloscope: Focus on Kernels View");
    await code.sideBarRow("smooth").click();
    await code.sideBarRow("smooth").getByRole("button", { name: "Show Footprints" }).click();
    await code.page.getByRole("tab", { name: "Run: smooth" }).click();
    await code.command("View: Move Editor into Group Below");
    await code.command("Increase Editor Height");
    const footprints = await code.panel("footprints");
    await expect(footprints.getByRole("img").first()).toHaveAccessibleName("I →, J ↑: 25 read, 0 written");
    await expect((await code.panel("run")).getByRole("img")).toBeVisible();
    await code.sideBarRow("smooth").click();
    await code.click("once = blur", "phi");
    await code.page.mouse.move(0, 0);
    await expect(code.notification("ran on")).toHaveCount(0);
    await code.screenshot("overview");

    await code.command("Preferences: Toggle between Light/Dark Themes");
    await expect(footprints.locator("body")).toHaveClass(/vscode-light/);
    await expect((await code.panel("run")).locator("body")).toHaveClass(/vscode-light/);
    await code.screenshot("overview-light");
  });
});

test("a skel model is checked and drawn, and its picture follows the unsaved text", async ({ code }) => {
  await code.open("output.yaml");
  await expect(code.editor.locator(".squiggly-error")).toHaveCount(1);
  await code.command("haloscope: Show Layout");
  const panel = await code.panel("layout");
  const labels = (name: string) => panel.getByRole("region", { name }).locator("text");
  await expect(labels("heat")).toHaveText(["0", "1", "2", "3"]);
  await expect(labels("rain")).toHaveText(["0", "1", "gap"]);
  await expect(panel.getByRole("alert")).toContainText("no rank writes the cells [[4, 4]] of rain");
  await code.screenshot("layout");

  await code.click("lang: C", "lang");
  await code.page.keyboard.press("Control+End");
  await code.page.keyboard.insertText("  - {name: snow, type: real, global-dims: [9], decomp-procs: [3]}");
  await expect(labels("snow")).toHaveText(["0", "1", "2"]);
  await code.page.keyboard.press("Backspace");
  await expect(panel.getByText("how it last stood")).toBeVisible();
  await expect(labels("snow")).toHaveCount(3);
  await code.command("File: Revert File");
});
