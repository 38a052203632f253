// One window for each group of tests, as a start takes long. A test that fails gets the next a new one.

import { test as base, expect } from "@playwright/test";
import { CodeServer } from "./code-server";
import { Workbench } from "./workbench";

interface WindowFixtures {
  trusted: boolean;
  codeServer: CodeServer;
  window: Workbench;
}

const START = { scope: "worker", timeout: 180_000 } as const;

export const test = base.extend<{ code: Workbench }, WindowFixtures>({
  trusted: [true, { scope: "worker", option: true }],

  codeServer: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const codeServer = await CodeServer.create();
      await use(codeServer);
      await codeServer.stop();
    },
    START,
  ],

  window: [
    async ({ browser, codeServer, trusted }, use) => {
      const page = await browser.newPage({ viewport: { width: 1600, height: 1040 }, colorScheme: "dark" });
      await page.goto(await codeServer.start({ trusted }), { timeout: START.timeout });
      const window = new Workbench(page);
      await expect(window.status).toHaveText(/haloscope: (auto|runs off)/, { timeout: START.timeout });
      await use(window);
      await page.close();
    },
    START,
  ],

  code: async ({ window }, use) => {
    await window.command("View: Close All Editor Groups");
    await window.command("Notifications: Clear All Notifications");
    await use(window);
  },
});

export { expect };
