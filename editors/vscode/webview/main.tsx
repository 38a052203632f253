// The script of both panels: it draws whatever page the extension posts.

import { render } from "preact";
import type { Page } from "../src/shared/messages";
import { Footprints } from "./footprints/page";
import { send } from "./host";
import { Run } from "./run/page";

window.addEventListener("message", ({ data: page, origin }: MessageEvent<Page>) => {
  const main = document.querySelector("main");
  if (origin !== window.origin || !main) return;
  main.dataset.page = page.page;
  render(page.page === "run" ? <Run {...page} /> : <Footprints {...page} />, main);
});
send({ kind: "ready" });
