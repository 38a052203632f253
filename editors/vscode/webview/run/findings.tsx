import type { Finding } from "../../src/shared/reports";
import { Message, Notice, SourceLink } from "../parts";

export function Findings({ findings }: { findings: Finding[] }) {
  return (
    <>
      {findings.map((finding, index) => (
        <Notice key={index} tone={finding.severity}>
          <span class="muted origin">
            {finding.code} · <SourceLink place={finding} />
          </span>
          <Message text={finding.message} />
          {finding.help && (
            <div class="muted">
              <Message text={inPanelTerms(finding.help)} />
            </div>
          )}
        </Notice>
      ))}
    </>
  );
}

/** The server's help names a flag of the command line, which here is a box of the form. */
function inPanelTerms(help: string): string {
  return help.replace(/^pass `--arg (\w+)=[^`]*`$/, "fill in `$1` above");
}
