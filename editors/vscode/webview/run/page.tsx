import type { Outcome, RunPage } from "../../src/shared/messages";
import { Heading, Message, Notice } from "../parts";
import { Findings } from "./findings";
import { LaunchForm } from "./form";
import { Report } from "./report";

export function Run({ kernel, executors, launch, outcome }: RunPage) {
  // A new key resets the form: what is typed stays until the kernel or the launch is another.
  const formKey = JSON.stringify([kernel.path, kernel.name, launch]);
  return (
    <>
      <Heading kernel={kernel} />
      <LaunchForm
        key={formKey}
        kernel={kernel}
        executors={executors}
        launch={launch}
        isRunning={outcome.kind === "running"}
      />
      <Result outcome={outcome} />
    </>
  );
}

function Result({ outcome }: { outcome: Outcome }) {
  switch (outcome.kind) {
    case "running":
      return <div class="progress" role="progressbar" aria-label="Running" />;
    case "cancelled":
      return <Notice tone="hint">The run was cancelled.</Notice>;
    case "failed":
      return (
        <Notice tone="error">
          The run failed: <Message text={outcome.message} />
        </Notice>
      );
    case "refused":
      return (
        <>
          <p>The kernel did not run.</p>
          <Findings findings={outcome.refusal.diagnostics} />
        </>
      );
    case "finished":
      return <Report report={outcome.report} />;
  }
}
