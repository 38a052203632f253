// What a user does in VS Code's window. All knowledge of its markup is here.

import { basename, join } from "node:path";
import { expect, type FrameLocator, type Locator, type Page } from "@playwright/test";
import { SCRATCH } from "./paths";

/** For a step that is tried again, because VS Code drops a key that comes before it is ready. */
const ATTEMPT = { timeout: 5_000 };

export class Workbench {
  constructor(readonly page: Page) {}

  get editor(): Locator {
    return this.page.locator(".editor-group-container.active .editor-instance .monaco-editor").first();
  }

  get text(): Locator {
    return this.editor.locator(".view-lines");
  }

  get status(): Locator {
    return this.page.locator('.statusbar-item[id$="haloscope.status"]');
  }

  get warnings(): Locator {
    return this.editor.locator(".squiggly-warning");
  }

  get quickInput(): Locator {
    return this.page.locator(".quick-input-widget");
  }

  get refactorPreview(): Locator {
    return this.page.locator(".bulk-edit-panel");
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator(".notification-toast", { hasText: text });
  }

  sideBarRow(text: string): Locator {
    return this.page.locator(".part.sidebar").getByRole("treeitem").filter({ hasText: text });
  }

  lens(title: string | RegExp): Locator {
    return this.editor.locator(".codelens-decoration a", { hasText: title });
  }

  /** The content of a panel. A webview is a frame inside a frame, and only its content tells which it is. */
  async panel(page: "footprints" | "layout" | "run"): Promise<FrameLocator> {
    let found = this.page.frameLocator("iframe.webview");
    await expect(async () => {
      for (const outer of await this.page.locator("iframe.webview.ready:visible").all()) {
        found = outer.contentFrame().frameLocator("#active-frame");
        if (await found.locator(`main[data-page=${page}]`).isVisible()) return;
      }
      throw new Error(`the ${page} panel is not shown`);
    }).toPass();
    return found;
  }

  async command(title: string): Promise<void> {
    await this.quickOpen(`>${title}`, title);
  }

  async open(path: string): Promise<void> {
    await this.quickOpen(path, basename(path));
    await expect(this.editor).toHaveAttribute("data-uri", new RegExp(`/${path}$`));
  }

  /** Chooses from the quick pick that is open. */
  async pick(label: string): Promise<void> {
    await this.quickRow(label).click();
  }

  /** Puts the cursor on the first `word` of the first line that has `context`. */
  async click(context: string, word: string): Promise<void> {
    // Lenses and hints move the text as they arrive, so a click can miss.
    await expect(async () => {
      await this.page.mouse.click(...(await this.pointAt(context, word)));
      const [x, y] = await this.pointAt(context, word);
      const cursor = await this.editor.locator(".cursors-layer .cursor").boundingBox(ATTEMPT);
      expect(cursor && Math.hypot(cursor.x - x, cursor.y + cursor.height / 2 - y)).toBeLessThan(8);
    }).toPass();
  }

  /** Rests the pointer on a word until a hover says `expected`. */
  async expectHover(context: string, word: string, expected: RegExp): Promise<void> {
    await expect(async () => {
      await this.page.mouse.move(0, 0);
      await this.page.mouse.move(...(await this.pointAt(context, word)), { steps: 2 });
      await expect(this.page.locator(".monaco-hover:visible")).toContainText(expected, ATTEMPT);
    }).toPass();
  }

  /** Chooses from the light bulb's menu at the cursor. */
  async codeAction(title: string | RegExp): Promise<void> {
    const row = this.page.locator(".action-widget .monaco-list-row", { hasText: title });
    await expect(async () => {
      await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("Control+Period");
      await expect(row).toBeVisible(ATTEMPT);
    }).toPass();
    // The menu ignores clicks until the pointer has moved over it.
    await row.hover({ force: true });
    await row.click();
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: join(SCRATCH, "screenshots", `${name}.png`) });
  }

  private quickRow(label: string): Locator {
    return this.quickInput
      .locator(".monaco-list-row")
      .filter({ has: this.page.locator(".label-name", { hasText: label }) })
      .first();
  }

  private async quickOpen(typed: string, label: string): Promise<void> {
    await expect(async () => {
      // By mouse, since a focused webview passes keys on only after a delay.
      if (!(await this.quickInput.isVisible())) await this.page.locator(".command-center-quick-pick").click(ATTEMPT);
      await this.quickInput.locator("input[type=text]").fill("", ATTEMPT);
      await this.quickInput.locator("input[type=text]").fill(typed, ATTEMPT);
      await expect(this.quickRow(label)).toBeVisible(ATTEMPT);
    }).toPass();
    await this.pick(label);
  }

  private async pointAt(context: string, word: string): Promise<[x: number, y: number]> {
    const line = this.editor.locator(".view-line", { hasText: context }).first();
    // A word need not have an element of its own, so it is measured as a range of text.
    return line.evaluate((element, wanted) => {
      const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      for (let node = texts.nextNode(); node; node = texts.nextNode()) {
        const start = node.textContent?.indexOf(wanted) ?? -1;
        if (start < 0) continue;
        const range = document.createRange();
        range.setStart(node, start);
        range.setEnd(node, start + wanted.length);
        const { x, y, width, height } = range.getBoundingClientRect();
        return [x + width / 2, y + height / 2];
      }
      throw new Error(`the line has no ${wanted}`);
    }, word);
  }
}
