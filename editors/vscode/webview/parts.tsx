// What the pages share.

import type { ComponentChildren } from "preact";
import { languageName } from "../src/shared/languages";
import type { Kernel, Place } from "../src/shared/reports";
import { send } from "./host";

/** Goes to a line of source. Without children it reads `file:line`. */
export function SourceLink({ place: { path, line }, children }: { place: Place; children?: ComponentChildren }) {
  const label = `${path.split(/[/\\]/).at(-1) ?? path}:${line}`;
  return (
    <button type="button" class="link" title={label} onClick={() => send({ kind: "reveal", place: { path, line } })}>
      {children ?? label}
    </button>
  );
}

export function Heading({ kernel, children }: { kernel: Kernel; children?: ComponentChildren }) {
  return (
    <header>
      <h1>{kernel.name}</h1>
      <span class="muted">
        {languageName(kernel.language)} · <SourceLink place={kernel} />
      </span>
      {children}
    </header>
  );
}

export function Notice({
  tone,
  children,
}: {
  tone: "good" | "hint" | "warning" | "error";
  children: ComponentChildren;
}) {
  return (
    <div class={`notice ${tone}`} role={tone === "error" ? "alert" : "status"}>
      {children}
    </div>
  );
}

/** A message of the server, which quotes names in backticks. */
export function Message({ text }: { text: string }) {
  return <>{text.split("`").map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}</>;
}
