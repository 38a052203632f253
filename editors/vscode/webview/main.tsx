// The script of all panels: it draws whatever page the extension posts.

import { render } from "preact";
import type { Page } from "../src/shared/messages";
import { Footprints } from "./footprints/page";
import { send } from "./host";
import { Layout } from "./layout/page";
import { Run } from "./run/page";

window.addEventListener("message", ({ data: page, origin }: MessageEvent<Page>) => {
  const main = document.querySelector("main");
  if (origin !== window.origin || !main) return;
  main.dataset.page = page.page;
  if (page.page === "run") render(<Run {...page} />, main);
  else if (page.page === "layout") render(<Layout {...page} />, main);
  else render(<Footprints {...page} />, main);
});
send({ kind: "ready" });
